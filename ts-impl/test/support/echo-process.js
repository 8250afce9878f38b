// A host in a process of its own, for tests that stop, kill or time it. SIGTERM shuts it down.
import { contract, createHost, oneWay, request, serve } from "spotwire";

const { mesh, timeouts } = JSON.parse(process.argv[2]);
const Echo = contract("echo", { echo: request(), note: oneWay() });
const handlers = {
  echo: (ctx, value) => value,
  note(ctx, { spinMs = 0 }) {
    for (const end = performance.now() + spinMs; performance.now() < end;);
  },
};
const host = createHost({
  logLevel: "silent",
  timeouts,
  meshes: [{ name: "world", channels: [serve(Echo, handlers)], ...mesh }],
});
await host.start();
process.once("SIGTERM", () => host.shutdown());
process.send({ endpoint: host.mesh("world").endpoint, rid: host.mesh("world").rid }, () =>
  process.disconnect(),
);
