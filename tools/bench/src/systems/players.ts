import { contract, defineActor, defineInstanceSpot, request, serve, state, type Host } from "spotwire";
import { collectedMemory } from "../memory.js";
import { expectSame, message, type Message } from "../message.js";
import { times } from "../trials.js";
import type { System } from "../workload.js";
import { onRedis } from "./objects.js";

export const IN_FLIGHT = 64;
export const ACTORS = 1000;

const methods = { request: request<Message, Message>() };
export const Player = contract("player", methods);
export const Order = contract("order", methods);
export const Service = contract("service", { ...methods, memory: request<void, NodeJS.MemoryUsage>() });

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

/** A host of Players and Orders, and a client. */
export const withPlayers = (prepare: Parameters<typeof onRedis>[2]): System<string> =>
  onRedis(
    {
      actors: [defineActor(Player, counting)],
      spots: [defineInstanceSpot(Order, counting)],
      channels: [serve(Service, { request: (_ctx, received) => received, memory: collectedMemory })],
    },
    { channels: [Service] },
    prepare,
  );

export const idOf = (number: number): string => `player-${number}`;

/** Creates the Actors from one number up to another, and calls each once. */
export const populate = (host: Host, from: number, to: number): Promise<void> =>
  times(to - from, IN_FLIGHT, async (number) => {
    const sent = message(from + number);
    const { id } = await host.actors.create(Player, idOf(from + number));
    expectSame(await host.actor(Player, id).request(sent), sent);
  });
