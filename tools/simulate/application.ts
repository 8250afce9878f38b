import {
  contract,
  defineActor,
  defineInstanceSpot,
  defineSpot,
  local,
  oneWay,
  request,
  state,
} from "spotwire";
import type { EndReason } from "spotwire";
import type { TestHostConfig } from "../../ts-impl/src/testing/cluster.js";
import type { Machine } from "../../ts-impl/src/testing/machine.js";
import type { History, Incarnation, Message } from "./history.js";

export const ACTOR_LIMIT = 5;

/** A message, how long its handler takes, and the room that it makes a player join. */
export interface Work extends Message {
  readonly busyMs: number;
  readonly join?: string;
}

/** Each object keeps a list of the messages that it has handled. A request gives its own place in that. */
const methods = { ask: request<Work, number>(), tell: oneWay<Work>(), list: request<void, number[]>() };
export const Player = contract("player", methods);
export const Account = contract("account", methods);
export const Room = contract("room", methods);
export const Order = contract("order", methods);

interface Ctx {
  readonly id: string;
  state: number[];
  local: Incarnation;
}

/** A host of the simulated application, whose objects report all that they do. */
export function application(host: string, history: History, machine: () => Machine): TestHostConfig {
  const append = async (ctx: Ctx, work: Work): Promise<number> => {
    history.handle(ctx.local, work);
    const position = ctx.state.push(work.number) - 1;
    if (work.busyMs > 0) await new Promise<void>((resolve) => machine().setTimeout(resolve, work.busyMs));
    return position;
  };
  const handlers = { ask: append, tell: append, list: (ctx: Ctx) => ctx.state };
  const basics = (kind: string, durable: boolean) =>
    ({
      relocation: "preserve",
      state: state<number[]>({ version: 1, durable }),
      local: local<Incarnation>(),
      create: (): number[] => [],
      activate: ({ id }: { id: string }) => history.up(`${kind} ${id}`, host),
      deactivate: (ctx: Ctx, reason: EndReason) => history.down(ctx.local, reason),
      handlers,
    }) as const;

  const player = defineActor(Player, {
    ...basics("actor", false),
    handlers: {
      ...handlers,
      async tell(ctx, work) {
        await append(ctx, work);
        if (work.join === "") ctx.leave();
        else if (work.join !== undefined) ctx.join(Room, work.join);
      },
    },
  });
  const room = defineSpot(Room, {
    ...basics("spot", false),
    timers: { tick: { everyMs: 4_000, run: (ctx) => history.turn(ctx.local) } },
  });
  const order = defineInstanceSpot(Order, { ...basics("spot", true), idleMs: 5_000 });
  const account = defineActor(Account, basics("actor", true));
  return {
    meshes: [
      {
        name: "world",
        role: "server",
        capacity: { actors: ACTOR_LIMIT },
        spots: [room, order],
        actors: [player, account],
      },
    ],
  };
}
