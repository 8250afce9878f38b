// A server of Counters in a process of its own, which sends its notes and events to its parent. SIGTERM shuts it down.
import { createHost } from "spotwire";
import { redisStore } from "spotwire/redis";
import { counter } from "./counter.js";

const { url, timeouts } = JSON.parse(process.argv[2]);
const note = (message) => process.send(message);
const host = createHost({
  store: redisStore(url),
  logLevel: "silent",
  timeouts,
  meshes: [{ name: "world", role: "server", actors: [counter(note)] }],
});
await host.start();
process.once("SIGTERM", () => host.shutdown());
// It ends with its parent, but only the host keeps it alive.
process.once("disconnect", () => process.exit(1)).channel.unref();
note({ rid: host.mesh("world").rid });
host.events.subscribe(note);
