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
import type { EndReason, HostEvent } from "spotwire";
import type { TestHostConfig } from "../../ts-impl/src/testing/cluster.js";
import type { Incarnation, Message, Witness } from "./history.js";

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

/** Calls back after so long on one host's clock. */
export type After = (ms: number, callback: () => void) => unknown;

/** A host of the application under test, whose objects report all that they do. `speed` divides its own periods and delays. */
export function application(host: string, witness: Witness, after: After, speed = 1): TestHostConfig {
  const append = async (ctx: Ctx, work: Work): Promise<number> => {
    witness.handle(ctx.local, work);
    const position = ctx.state.push(work.number) - 1;
    if (work.busyMs > 0) await new Promise<void>((resolve) => after(work.busyMs / speed, resolve));
    return position;
  };
  const handlers = { ask: append, tell: append, list: (ctx: Ctx) => ctx.state };
  const basics = (kind: string, durable: boolean) =>
    ({
      relocation: "preserve",
      state: state<number[]>({ version: 1, durable }),
      local: local<Incarnation>(),
      create: (): number[] => [],
      activate: ({ id }: { id: string }) => witness.up(`${kind} ${id}`, host),
      deactivate: (ctx: Ctx, reason: EndReason) => witness.down(ctx.local, reason),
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
    timers: { tick: { everyMs: Math.ceil(4_000 / speed), run: (ctx) => witness.turn(ctx.local) } },
  });
  const order = defineInstanceSpot(Order, { ...basics("spot", true), idleMs: Math.ceil(5_000 / speed) });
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

/** Passes on those of a host's events that bear on a check, or that explain a trace. */
export function observe(host: string, witness: Witness, event: HostEvent): void {
  if (event.type === "peerLost" && event.reason !== "Goodbye") witness.linkBroke();
  if (event.type === "peerLost") witness.note(`${host} has lost a peer: ${event.reason}`, "links");
  if (event.type === "dropped") witness.note(`${host} dropped ${event.message}`, "drops");
  if (event.type === "lease")
    witness.note(`${host} ${event.held ? "has its lease again" : "has no good lease"}`);
}
