import { Redis } from "ioredis";
import {
  ACTORS,
  idOf,
  IN_FLIGHT,
  Order,
  Player,
  populate,
  Service,
  withPlayers,
} from "../systems/players.js";
import { inFlight } from "../trials.js";
import type { System, Workload } from "../workload.js";
import { echoes } from "./request.js";

/** The default of `timeouts.routeCacheMs`. */
const ROUTE_CACHE_MS = 15_000;

/** Gives a function to tell of each command that Redis gets, which throws if it is about an Actor whose route is cached. */
export function lookupGuard(cachedAtMs: number): (atMs: number, args: readonly string[]) => void {
  const lookedUpAt = new Map<string, number>();
  return (atMs, args) => {
    const key = args.find((arg) => arg.includes(":object:actor:"));
    if (key === undefined) return;
    const ageMs = Math.ceil(atMs - (lookedUpAt.get(key) ?? cachedAtMs));
    if (ageMs < ROUTE_CACHE_MS)
      throw new Error(`Redis was asked for ${key}, ${ageMs} ms after it was cached`);
    lookedUpAt.set(key, atMs);
  };
}

export const actorCalls: Workload = {
  summary: "70-byte requests, 64 in flight, to 1,000 Actors and to a channel",
  unit: "calls/s",
  systems: {
    spotwire: withPlayers(async (host, url) => {
      const guard = lookupGuard(Date.now());
      await populate(host, 0, ACTORS);
      const monitor = await new Redis(url).monitor();
      monitor.on("monitor", (seconds: string, args: string[], source: string) => {
        if (source !== "lua") guard(Number(seconds) * 1000, args);
      });
      const players = Array.from({ length: ACTORS }, (_, number) => host.actor(Player, idOf(number)));
      return echoes(IN_FLIGHT).trial({ request: (sent) => players[sent.id % ACTORS]!.request(sent) });
    }),
    channel: withPlayers((host) => echoes(IN_FLIGHT).trial(host.channel(Service))),
  },
};

export const activations: Workload = {
  summary: "new Actors and new Instance Spots on another node, 64 in flight",
  unit: "objects/s",
  systems: {
    spotwire: withPlayers((host) => {
      let next = 0;
      return inFlight(IN_FLIGHT, () => host.actors.create(Player, idOf(next++)));
    }),
    instance: withPlayers((host) =>
      echoes(IN_FLIGHT).trial({ request: (sent) => host.instance(Order, idOf(sent.id)).request(sent) }),
    ),
  },
};

const heapAt = (count: number): System<string> => ({
  prepareMs: 2 * count,
  ...withPlayers(async (host) => {
    const heap = async (): Promise<number> => (await host.channel(Service).memory()).heapUsed;
    // The first Actors also pay for compiled code and pools.
    await populate(host, 0, ACTORS);
    const before = await heap();
    await populate(host, ACTORS, ACTORS + count);
    return async () => ((await heap()) - before) / count;
  }),
});

export const actorHeap: Workload = {
  summary: "the heap that an idle Actor takes on its host",
  unit: "bytes",
  systems: { 10_000: heapAt(10_000), 100_000: heapAt(100_000) },
};
