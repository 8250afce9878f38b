import { notRun, type SpotwireError } from "../core/errors.js";
import type { Job } from "../execution/job-list.js";
import type { Cause } from "./cause.js";
import type { JoinRequest, LiveObject } from "./live-object.js";
import type { Slot } from "./slot.js";

/**
 * One stretch of an object's code: a handler, a timer or a hook. It enters the object's own gate, then the
 * gate that the object shares if there is one, and starts only while the host's lease is good.
 */
export abstract class Turn implements Job {
  next: Job | undefined;
  /** What the Actor has asked to do when this turn is over. */
  joinRequest: JoinRequest | undefined;
  /** Set if it has asked for its object to end when it is over. */
  destroyRequest: Cause | undefined;
  private shared: Slot | undefined;
  private phase: "queued" | "running" | "yielded" | "finishedYielded" | "over" = "queued";

  constructor(
    readonly object: LiveObject,
    /** Another object's gate that waits for this turn, as a joining Actor's does for the Spot's. */
    private readonly blocking?: Slot,
  ) {}

  /** Runs the object's code, and sees to it that `release` follows. */
  protected abstract begin(): void;
  /** It will never begin. The gates are released for it. */
  protected abstract abandon(cause: SpotwireError): void;
  /** Whether it would rather be abandoned than wait for a lease that is overdue. */
  protected abstract get impatient(): boolean;

  /** OW-4: why the object may do nothing at the moment, if that is so. */
  get obstacle(): SpotwireError | undefined {
    const { status, home, slot } = this.object;
    if (home.executor.invoker.scope.stopped) return notRun("ShuttingDown", "the host has stopped");
    if (status === "ended") return notRun("Unavailable", `"${slot.id}" is no longer on this host`);
    return home.location.lease.valid
      ? undefined
      : notRun("Unavailable", `the host of "${slot.id}" cannot renew its lease`);
  }

  get isOver(): boolean {
    return this.phase === "over";
  }

  /** Why this turn cannot ask for a join or a leave, if it cannot. */
  get joinFault(): string | undefined {
    const { slot, status } = this.object;
    if (slot.kind !== "actor") return "only an Actor joins and leaves Spots";
    if (status !== "ready")
      return "an Actor cannot join or leave while it is created or ends; do it in a handler or timer";
    if (this.phase === "over") return "this turn is over; join or leave before the handler returns";
    return this.joinRequest && "an Actor can ask for one join or leave in a turn";
  }

  run(): void {
    const { object } = this;
    const { sharedGate } = object;
    if (sharedGate && !this.shared) return (this.shared = sharedGate).enter(this);
    const { obstacle } = this;
    if (!obstacle) {
      this.phase = "running";
      object.busy++;
      return this.begin();
    }
    const { location, executor } = object.home;
    const hopeless = obstacle.code === "ShuttingDown" || object.status === "ended" || location.lease.stopped;
    if (!hopeless && !(this.impatient && location.lease.overdue)) {
      return location.lease.onChange(() => executor.scheduler.post(this));
    }
    this.abandon(obstacle);
    this.release();
  }

  /** EX-6: whether a request to that slot could be handled only after this turn. */
  blocks(slot: Slot): boolean {
    if (this.phase !== "running" && this.phase !== "yielded") return false;
    const own = this.object.slot;
    const yielded = this.phase === "yielded" ? this.yieldable : undefined;
    const holds = (gate: Slot | undefined): boolean =>
      gate !== undefined &&
      gate !== yielded &&
      (gate === own || gate === this.shared || gate === this.blocking);
    return holds(slot) || holds(slot.object?.sharedGate);
  }

  /** EX-4. */
  async yield<Result>(call: () => PromiseLike<Result>): Promise<Result> {
    const gate = this.yieldable;
    if (!gate) {
      throw notRun(
        "InvalidOperation",
        "only a SpotWide User Spot, its members and an Instance Spot can yield; await the call instead",
      );
    }
    if (this.object.durable)
      throw notRun(
        "InvalidOperation",
        "a durable object cannot yield, since each turn is saved whole; await the call instead",
      );
    if (this.phase !== "running") {
      throw notRun(
        "InvalidOperation",
        "a turn yields once at a time, while it runs; yield on Promise.all to wait for several calls",
      );
    }
    this.phase = "yielded";
    this.object.yielded++;
    gate.leave();
    try {
      return await call();
    } finally {
      await this.resume(gate);
    }
  }

  /** OB-15: what a failed turn asked for does not happen. */
  protected withdrawRequests(): void {
    this.joinRequest = undefined;
    this.destroyRequest = undefined;
  }

  protected release(): void {
    if (this.phase === "yielded") {
      this.phase = "finishedYielded";
      return;
    }
    const { object, joinRequest } = this;
    if (this.phase === "running") object.busy--;
    this.phase = "over";
    if (object.slot.hold) object.home.env.progress.notify();
    if (this.destroyRequest) object.home.end(object, "destroyed", this.destroyRequest);
    this.shared?.leave();
    if (joinRequest && !this.destroyRequest) object.home.join(object, joinRequest);
    else object.slot.leave();
  }

  /** Calls back once there is no obstacle, or with the one that will not pass soon. */
  protected whenClear(callback: (obstacle: SpotwireError | undefined) => void): void {
    const { obstacle, object } = this;
    const { lease } = object.home.location;
    const passing =
      obstacle?.code === "Unavailable" && object.status !== "ended" && !lease.overdue && !lease.stopped;
    if (passing) lease.onChange(() => this.whenClear(callback));
    else callback(obstacle);
  }

  private get yieldable(): Slot | undefined {
    const { type, slot } = this.object;
    return this.shared ?? (type.sharesGate || type.objectClass === "instanceSpot" ? slot : undefined);
  }

  /** Going on is a new turn, so it needs the gate and the lease again. */
  private async resume(gate: Slot): Promise<void> {
    await new Promise<void>((run) => gate.enter({ next: undefined, run }));
    const obstacle = await new Promise<SpotwireError | undefined>((resolve) => this.whenClear(resolve));
    const finished = this.phase === "finishedYielded";
    this.phase = "running";
    this.object.yielded--;
    this.object.home.env.progress.notify();
    if (finished) this.release();
    if (obstacle) throw obstacle;
  }
}
