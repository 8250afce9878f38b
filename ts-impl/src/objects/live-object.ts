import type { ObjectRef } from "../calls/managers.js";
import type { Carrier } from "../calls/payload.js";
import type { Timer } from "../core/clock.js";
import type { Trace } from "../core/telemetry.js";
import type { Contract } from "../contract/contract.js";
import type { Owned } from "../location/store.js";
import type { SessionBinding } from "../wire/generated/session.js";
import type { Member } from "./contexts.js";
import type { Durable } from "./durable.js";
import type { Home } from "./home.js";
import type { ObjectTimers } from "./object-timers.js";
import type { ObjectType } from "./object-type.js";
import type { Slot } from "./slot.js";
import type { SpotSubscriptions } from "./subscriptions.js";

/** What an Actor asked for during a turn: to join a User Spot, or to leave the one that it is in. */
export interface JoinRequest {
  /** Undefined for a leave. */
  readonly to: { readonly contract: Contract; readonly spotId: string; readonly args: Carrier } | undefined;
  readonly trace: Trace | undefined;
}

/** A Spot or an Actor on this host. An idle Actor is little more than this, so the rest is made on first use. */
export class LiveObject {
  status: "creating" | "ready" | "closing" | "ended" = "creating";
  state: unknown;
  local: unknown;
  /** Whether `activate` has succeeded, so that `deactivate` is owed. */
  activated = false;
  /** For an Actor: the Spot that it is in. */
  spot: LiveObject | undefined;
  /** For a Spot: the Actors in it. */
  members: Set<LiveObject> | undefined;
  /** For an Actor that has a session, or had one within its grace period. */
  session: SessionBinding | undefined;
  timers: ObjectTimers | undefined;
  subscriptions: SpotSubscriptions | undefined;
  /** Its turns that have given up the gate, and will want it back. */
  yielded = 0;
  /** Its turns that have begun and not ended, and a join that is under way. */
  busy = 0;
  /** It has been asked to end. */
  doomed = false;
  /** A move or a release of it may land at any moment, so this host does not know whether it is the owner. */
  inDoubt = false;
  moved = false;
  /** RL-9: it came by a move, so the store has it as Ready even while it is being brought up. */
  arrived = false;
  /** Its one-way calls that wait to be accepted. Undefined if it has never made one. */
  unsent: number | undefined;
  /** RL-17: by publisher, the last multicast event that it had before it moved here. */
  heard: ReadonlyMap<string, bigint> | undefined;
  /** Kept if a move would run `create` again. */
  createdWith: Carrier | undefined;
  durable: Durable | undefined;
  /** For an Instance Spot that closes when idle. */
  idle: { timer: Timer; since: number } | undefined;

  constructor(
    readonly type: ObjectType,
    readonly slot: Slot,
    public token: string,
    readonly generation: string,
  ) {}

  get home(): Home {
    return this.type.home;
  }

  get owned(): Owned {
    return { kind: this.slot.kind, id: this.slot.id, token: this.token };
  }

  get member(): Member {
    return { id: this.slot.id, type: this.type.name };
  }

  get ref(): ObjectRef {
    const { mesh, info } = this.home.node;
    return Object.freeze({
      id: this.slot.id,
      type: this.type.name,
      generation: this.generation,
      mesh,
      rid: info.rid,
    });
  }

  rememberArguments({ format, payload }: Carrier): void {
    const { relocation, state } = this.type.options;
    // A copy, since the payload is a view of a whole batch.
    if (payload?.length && (relocation === "recreate" || !state))
      this.createdWith = { format, payload: new Uint8Array(payload) };
  }

  /** Its timers tick only while it is up and at work. */
  resumeTimers(): void {
    if (this.status === "ready" && this.activated && !this.home.node.draining) this.timers?.resume();
  }

  /** EX-2: the gate that it needs besides its own. */
  get sharedGate(): Slot | undefined {
    return this.spot?.type.sharesGate ? this.spot.slot : undefined;
  }
}
