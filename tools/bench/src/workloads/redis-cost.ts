import { equal, ok } from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { Redis } from "ioredis";
import type { Host } from "spotwire";
import { expectSame, message } from "../message.js";
import { usageOf, type RedisUsage } from "../redis-usage.js";
import { createKeepers, keeper, startKeepers } from "../systems/movable.js";
import { onRedis, startHost, startRedis } from "../systems/objects.js";
import { ACTORS, idOf, IN_FLIGHT, Order, Player, populate, withPlayers } from "../systems/players.js";
import { inFlight } from "../trials.js";
import type { Reading, Trial, Workload } from "../workload.js";

/** Often enough that Redis's own housekeeping is a small part of its time. */
const RENEW_MS = 10;
/** Even a short run on a busy machine must see a renewal. */
const LEAST_RENEWING_MS = 500;

/** What Redis spends on some work, for each of the operations that `count` then says were done. */
async function costOf(
  url: string,
  work: () => unknown,
  count: (before: RedisUsage, after: RedisUsage) => number,
): Promise<Reading> {
  const redis = new Redis(url);
  const before = await usageOf(redis);
  await work();
  const after = await usageOf(redis);
  const done = count(before, after);
  return {
    cpu: (after.cpuMicros - before.cpuMicros) / done,
    scripts: (after.scripts - before.scripts) / done,
  };
}

function repeating(url: string, operation: (number: number) => Promise<unknown>): Trial<Reading> {
  let done = 0;
  const trial = inFlight(IN_FLIGHT, () => operation(done++));
  return (ms) =>
    costOf(
      url,
      () => trial(ms),
      () => done,
    );
}

/** One Actor for each millisecond that the trial may take. */
async function moves(host: Host, url: string, ms: number): Promise<Reading> {
  const drain = await startKeepers(url);
  const { length } = await createKeepers(host, Math.ceil(ms));
  await startKeepers(url);
  return costOf(
    url,
    async () => equal((await drain()).moved, length),
    () => length,
  );
}

async function renewals(url: string, ms: number): Promise<Reading> {
  await startHost(url, { role: "server" }, { renewMs: RENEW_MS });
  // In an idle store, only a renewal adds to a sorted set.
  return costOf(
    url,
    () => pause(ms),
    (before, after) => after.calls("zadd") - before.calls("zadd"),
  );
}

export const redisCost: Workload = {
  once: true,
  figures: {
    cpu: { summary: "Redis's CPU time for each operation", unit: "µs" },
    scripts: { summary: "the scripts that Redis runs for each operation", unit: "scripts" },
  },
  systems: {
    activation: withPlayers((host, url) =>
      repeating(url, (number) => host.actors.create(Player, idOf(number))),
    ),
    instance: withPlayers((host, url) =>
      repeating(url, async (number) => {
        const sent = message(number);
        expectSame(await host.instance(Order, idOf(number)).request(sent), sent);
      }),
    ),
    lookup: withPlayers(async (host, url) => {
      await populate(host, 0, ACTORS);
      return repeating(url, async (number) => ok(await host.actors.find(Player, idOf(number % ACTORS))));
    }),
    save: onRedis({ actors: [keeper(true)] }, {}, async (host, url) => {
      const keepers = await createKeepers(host, ACTORS);
      return repeating(url, (number) => keepers[number % ACTORS]!());
    }),
    move: onRedis({}, {}, (host, url) => (ms) => moves(host, url, ms)),
    renewal: {
      programs: ["redis-server"],
      serve: startRedis,
      prepare: (url: string) => (ms) => renewals(url, Math.max(ms, LEAST_RENEWING_MS)),
    },
  },
};
