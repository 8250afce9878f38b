import type { Client, Events } from "../calls/clients.js";
import { Context, type Trigger } from "../calls/context.js";
import { Delivery } from "../calls/delivery.js";
import type { ObjectRef } from "../calls/managers.js";
import { checkName, type Errand } from "../calls/outbox.js";
import { encodeArgument } from "../calls/payload.js";
import { isObjectTarget } from "../calls/target.js";
import type { Contract } from "../contract/contract.js";
import { notRun, type SpotwireError } from "../core/errors.js";
import type { ObjectKey } from "../location/store.js";
import { FORMAT_TAGS } from "../wire/enums.js";
import type { ActorContext, Hosting, Member, SpotContext, Subscriptions, Timers } from "./contexts.js";
import { traceOnly } from "./cause.js";
import type { JoinRequest } from "./live-object.js";
import type { ActorSession, BroadcastOptions } from "./session-link.js";
import type { Turn } from "./turn.js";

/** The context of every turn. Each kind of object's types show only the part that applies to it. */
export class TurnContext extends Context implements ActorContext, SpotContext, Hosting {
  readonly #turn: Turn;
  readonly #delivery: Delivery | undefined;

  constructor(turn: Turn, trigger: Trigger) {
    super(turn.object.home.executor.invoker.scope, trigger);
    this.#turn = turn;
    this.#delivery = trigger instanceof Delivery ? trigger : undefined;
  }

  get id(): string {
    return this.#turn.object.slot.id;
  }

  get ref(): ObjectRef {
    return this.#turn.object.ref;
  }

  get state(): unknown {
    return this.#turn.object.state;
  }

  set state(state: unknown) {
    this.#turn.object.state = state;
  }

  get local(): unknown {
    return this.#turn.object.local;
  }

  set local(local: unknown) {
    this.#turn.object.local = local;
  }

  get timers(): Timers {
    return this.#turn.object.timers ?? { start: undeclared("timer"), stop: undeclared("timer") };
  }

  get subscriptions(): Subscriptions {
    return (
      this.#turn.object.subscriptions ?? {
        add: undeclared("subscription"),
        remove: undeclared("subscription"),
      }
    );
  }

  get members(): Member[] {
    return [...(this.#turn.object.members ?? [])].map(({ member }) => member);
  }

  get session(): ActorSession | undefined {
    const { object } = this.#turn;
    return object.home.sessions.sessionOf(this, object);
  }

  broadcast<M extends Events>(contract: Contract<M>, options?: BroadcastOptions): Client<M> {
    const { object } = this.#turn;
    return object.home.sessions.broadcast(this, object, contract, options);
  }

  get senderId(): string | undefined {
    return this.#turn.object.slot.kind === "spot" ? this.#delivery?.frame.sender : undefined;
  }

  get topic(): string | undefined {
    return this.#delivery?.topic;
  }

  get spotId(): string {
    const { spot, home } = this.#turn.object;
    return (spot ?? home.entry).slot.id;
  }

  get self(): ObjectKey {
    return this.#turn.object.slot;
  }

  dispatch(start: () => Promise<unknown>): Promise<unknown> {
    const { object, isOver } = this.#turn;
    const { env } = object.home;
    // RL-15: a move waits for these.
    const counted = (): Promise<unknown> => {
      object.unsent = (object.unsent ?? 0) + 1;
      return start().finally(() => {
        if (--object.unsent! === 0) env.progress.notify();
      });
    };
    if (!object.durable || isOver) return counted();
    // DU-2: it leaves after the save, when there is nobody left to tell of a failure.
    object.durable.hold(() => void this.sent(counted()));
    return Promise.resolve();
  }

  yield<Result>(call: () => PromiseLike<Result>): Promise<Result> {
    return this.#turn.yield(call);
  }

  join(contract: Contract, spotId: string, args?: unknown): void {
    checkName("id", spotId);
    const codec = contract.lifecycle.join;
    const payload = encodeArgument(codec, args, "the arguments of a join");
    this.#request({ contract, spotId, args: { format: FORMAT_TAGS[codec.format], payload } });
  }

  leave(): void {
    this.#request(undefined);
  }

  destroy(): void {
    const { object } = this.#turn;
    const fault = destroyFault(object.type.objectClass, object.members?.size ?? 0);
    if (fault) throw notRun("InvalidOperation", fault);
    const cause = traceOnly(object.home.env.telemetry?.active);
    if (this.#turn.isOver) object.home.end(object, "destroyed", cause);
    else this.#turn.destroyRequest = cause;
  }

  override obstacle(): SpotwireError | undefined {
    return this.#turn.obstacle;
  }

  override admit({ target, kind }: Pick<Errand, "target" | "kind">): void {
    super.admit({ target, kind });
    if (kind !== "request" || !isObjectTarget(target)) return;
    const slot = this.#turn.object.home.residents.find(target.kind, target.id);
    if (!slot || !this.#turn.blocks(slot)) return;
    const advice =
      "use a one-way call, or wrap the request in ctx.yield if it is to a Spot or to another member";
    throw notRun(
      "InvalidOperation",
      `a request from "${this.id}" to "${target.id}" would wait for its own turn to end; ${advice}`,
    );
  }

  #request(to: JoinRequest["to"]): void {
    const turn = this.#turn;
    const fault = turn.joinFault;
    if (fault) throw notRun("InvalidOperation", fault);
    turn.joinRequest = { to, trace: turn.object.home.env.telemetry?.active };
  }
}

/** OB-9: why an object cannot be destroyed, if it cannot. */
export function destroyFault(objectClass: string, members: number): string | undefined {
  if (objectClass === "entrySpot") return "an Entry Spot lives as long as its node";
  return members > 0 ? `a Spot with members does not close, and this one has ${members}` : undefined;
}

function undeclared(what: string): (name: string) => never {
  return (name) => {
    throw notRun("InvalidOperation", `the definition declares no ${what} "${name}"`);
  };
}
