import type { Delivery, Origin } from "../calls/delivery.js";
import type { Timer } from "../core/clock.js";
import type { Environment } from "../core/environment.js";
import type { Routed } from "../wire/generated/message.js";
import { Gate } from "./gate.js";
import type { Scheduler } from "./scheduler.js";
import { isPaused } from "./watermarks.js";

/** A pause runs out by itself, so that a lost end of it cannot hold a sender for good. */
const PAUSE_MS = 1_000;

/** The senders that a full mailbox has paused, each with a frame that names the mailbox. */
interface Pause {
  readonly senders: Map<Origin, Routed>;
  timer?: Timer;
}

/**
 * One object's gate, and the count of what waits for it. When it is full it pauses its own senders, and nobody
 * else's (FC-10). There is one for each Actor, so it holds as little as it can.
 */
export class Mailbox extends Gate {
  bytes = 0;
  private pause: Pause | undefined;

  constructor(scheduler: Scheduler) {
    super(scheduler, 1);
  }

  get full(): boolean {
    return this.pause !== undefined;
  }

  add(env: Environment, { cost, origin, frame }: Delivery): void {
    this.bytes += cost;
    if (!isPaused(this.full, this.bytes, env.limits.mailboxBytes)) return;
    if (!this.pause) this.refresh(env, (this.pause = { senders: new Map() }));
    if (this.pause.senders.has(origin)) return;
    this.pause.senders.set(origin, frame);
    origin.pause(frame, PAUSE_MS);
  }

  remove(env: Environment, cost: number): void {
    this.bytes -= cost;
    const { pause } = this;
    if (!pause || isPaused(true, this.bytes, env.limits.mailboxBytes)) return;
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
