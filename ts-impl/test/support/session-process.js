// A gateway, or a host of Players, in a process of its own, for tests that kill one.
import { contract, createHost, defineActor, serveSessions } from "spotwire";
import { redisStore } from "spotwire/redis";

const { role, url, timeouts } = JSON.parse(process.argv[2]);
const [Player, Door] = [contract("player", {}), contract("door", {})];
const service = serveSessions(Door, {
  authenticate: (ctx, token) => token,
  connected: ({ session }) => session.bind(Player, session.identity),
  handlers: {},
});
const actors = role === "server" ? [defineActor(Player, { relocation: "disable", handlers: {} })] : undefined;
const host = createHost({
  store: redisStore(url),
  logLevel: "silent",
  timeouts,
  meshes: [{ name: "world", role, actors }],
  gateways: [{ service }],
});
await host.start();
process.send({ url: host.endpointOf(Door) });
