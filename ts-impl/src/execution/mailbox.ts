import type { Delivery, Origin } from "../calls/delivery.js";
import type { Timer } from "../core/clock.js";
import type { Environment } from "../core/environment.js";
import type { Routed } from "../wire/generated/message.js";
import { Gate } from "./gate.js";
import { FEW, Pace } from "./pace.js";
import type { Scheduler } from "./scheduler.js";
import { isPaused } from "./watermarks.js";

/** A pause runs out by itself, so that a lost end of it cannot hold a sender for good. */
const PAUSE_MS = 1_000;

/** The senders that a full mailbox has paused, each with a frame that names the mailbox. */
interface Pause {
  readonly senders: Map<Origin, Routed>;
  /** It is for the bytes (FC-10), and not only for the time that they would take (FC-12). */
  full: boolean;
  timer?: Timer;
}

/**
 * The gate of one object or service, and the count of what waits for it. When it is full or behind it pauses its own
 * senders, and nobody else's. There is one for each Actor, so it holds as little as it can.
 */
export class Mailbox extends Gate {
  bytes = 0;
  private count = 0;
  private pace: Pace | undefined;
  private pause: Pause | undefined;

  constructor(scheduler: Scheduler, width = 1) {
    super(scheduler, width);
  }

  get full(): boolean {
    return this.pause?.full === true;
  }

  add(env: Environment, delivery: Delivery, capacity = env.limits.mailboxBytes): void {
    const { cost, origin, frame } = delivery;
    this.bytes += cost;
    const full = isPaused(this.full, this.bytes, capacity);
    const behind =
      ++this.count >= FEW &&
      delivery.isRequest &&
      isPaused(false, this.count, (this.pace ??= new Pace(env.clock.now())).review(env));
    if (!this.pause) {
      if (!full && !behind) return;
      this.refresh(env, (this.pause = { senders: new Map(), full }));
    }
    this.pause.full = full;
    if (this.pause.senders.has(origin)) return;
    this.pause.senders.set(origin, frame);
    origin.pause(frame, PAUSE_MS);
  }

  remove(env: Environment, cost: number): void {
    this.bytes -= cost;
    if (--this.count < FEW / 2) this.pace = undefined;
    const { pace, pause } = this;
    if (pace) pace.done++;
    if (!pause) return;
    pause.full &&= isPaused(true, this.bytes, env.limits.mailboxBytes);
    if (pause.full || (pace && isPaused(true, this.count, pace.limit))) return;
    this.pause = undefined;
    env.clock.clearTimeout(pause.timer);
    for (const [origin, frame] of pause.senders) origin.pause(frame, 0);
  }

  /** The host has stopped, whatever is still here. */
  abandon(env: Environment): void {
    env.clock.clearTimeout(this.pause?.timer);
    this.lift();
  }

  private refresh(env: Environment, pause: Pause): void {
    for (const [origin, frame] of pause.senders) origin.pause(frame, PAUSE_MS);
    pause.timer = env.clock.setTimeout(() => this.refresh(env, pause), PAUSE_MS / 3);
  }
}
