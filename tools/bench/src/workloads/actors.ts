import { Redis } from "ioredis";
import { contract, defineActor, defineInstanceSpot, request, serve, state, type Host } from "spotwire";
import { collectedMemory } from "../memory.js";
import { expectSame, message, type Message } from "../message.js";
import { onRedis } from "../systems/objects.js";
import { inFlight } from "../trials.js";
import type { System, Workload } from "../workload.js";
import { echoes } from "./request.js";

const IN_FLIGHT = 64;
const ACTORS = 1000;
/** The default of `timeouts.routeCacheMs`. */
const ROUTE_CACHE_MS = 15_000;

const methods = { request: request<Message, Message>() };
const Player = contract("player", methods);
const Order = contract("order", methods);
const Service = contract("service", { ...methods, heap: request<void, number>() });

const counting = {
  relocation: "preserve",
  state: state<{ calls: number }>({ version: 1 }),
  create: () => ({ calls: 0 }),
  handlers: {
    request(ctx: { state: { calls: number } }, received: Message) {
      ctx.state.calls++;
      return received;
    },
  },
} as const;

const heapUsed = (): number => collectedMemory().heapUsed;

const system = (prepare: Parameters<typeof onRedis>[2]): System<string> =>
  onRedis(
    {
      actors: [defineActor(Player, counting)],
      spots: [defineInstanceSpot(Order, counting)],
      channels: [serve(Service, { request: (_ctx, received) => received, heap: heapUsed })],
    },
    { channels: [Service] },
    prepare,
  );

const idOf = (number: number): string => `player-${number}`;

/** Creates the Actors from one number up to another, and calls each once. */
async function populate(host: Host, from: number, to: number): Promise<void> {
  let next = from;
  const worker = async (): Promise<void> => {
    while (next < to) {
      const sent = message(next);
      const { id } = await host.actors.create(Player, idOf(next++));
      expectSame(await host.actor(Player, id).request(sent), sent);
    }
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, worker));
}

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
    spotwire: system(async (host, url) => {
      const guard = lookupGuard(Date.now());
      await populate(host, 0, ACTORS);
      const monitor = await new Redis(url).monitor();
      monitor.on("monitor", (seconds: string, args: string[], source: string) => {
        if (source !== "lua") guard(Number(seconds) * 1000, args);
      });
      const players = Array.from({ length: ACTORS }, (_, number) => host.actor(Player, idOf(number)));
      return echoes(IN_FLIGHT).trial({ request: (sent) => players[sent.id % ACTORS]!.request(sent) });
    }),
    channel: system((host) => echoes(IN_FLIGHT).trial(host.channel(Service))),
  },
};

export const activations: Workload = {
  summary: "new Actors and new Instance Spots on another node, 64 in flight",
  unit: "objects/s",
  systems: {
    spotwire: system((host) => {
      let next = 0;
      return inFlight(IN_FLIGHT, () => host.actors.create(Player, idOf(next++)));
    }),
    instance: system((host) =>
      echoes(IN_FLIGHT).trial({ request: (sent) => host.instance(Order, idOf(sent.id)).request(sent) }),
    ),
  },
};

const heapAt = (count: number): System<string> => ({
  prepareMs: 2 * count,
  ...system(async (host) => {
    const { heap } = host.channel(Service);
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
