// Measures what objects cost in heap, in a process where nothing else allocates.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { contract, createHost, defineSpot, memoryStore, oneWay } from "spotwire";
import { redisStore } from "spotwire/redis";
import { Counter, counter } from "./counter.js";

const { job, count, url, timeouts } = JSON.parse(process.argv[2]);
setFlagsFromString("--expose-gc");
const gc = runInNewContext("gc");

const Zone = contract("zone", {});
const zone = defineSpot(Zone, {
  relocation: "recreate",
  activate: (ctx) => ctx.subscriptions.add("weather", `zone.${ctx.id}.*`),
  timers: { tick: { everyMs: 60_000, run() {} } },
  subscriptions: {
    weather: { events: contract("weather", { changed: oneWay() }), topic: "all", handlers: { changed() {} } },
  },
  handlers: {},
});
const host = createHost({
  store: url ? redisStore(url) : memoryStore(),
  logLevel: "silent",
  timeouts: { sendMs: 20_000, storeMs: 20_000, ...timeouts },
  meshes: [{ name: "world", role: "server", spots: [zone], actors: [counter(() => {})] }],
});
await host.start();

const step = {
  idleActor: (id) => host.actors.create(Counter, id).then(() => host.actor(Counter, id).add()),
  closedSpot: (id) => host.spots.getOrCreate(Zone, id).then(() => host.spots.destroy(Zone, id)),
}[job];

let next = 0;
async function heapAfter(steps) {
  const end = next + steps;
  const worker = async () => {
    while (next < end) await step(`id-${next++}`);
  };
  await Promise.all(Array.from({ length: 100 }, worker));
  await new Promise(setImmediate);
  gc();
  return process.memoryUsage().heapUsed;
}

// The first steps compile code and fill pools.
const before = await heapAfter(2000);
const bytesEach = ((await heapAfter(count)) - before) / count;
process.once("disconnect", () => process.exit());
process.send({ bytesEach, objects: host.snapshot().meshes[0].objects });
