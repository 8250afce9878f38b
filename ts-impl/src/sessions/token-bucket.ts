import type { Clock } from "../core/clock.js";

/** SS-14: a bucket that each packet takes one from. */
export class TokenBucket {
  private level: number;
  private filledAt: number;

  constructor(
    private readonly clock: Clock,
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.level = burst;
    this.filledAt = clock.now();
  }

  /** Returns what is left, which is below 0 if there was none to take. */
  take(): number {
    const now = this.clock.now();
    this.level = Math.min(this.burst, this.level + ((now - this.filledAt) * this.perSecond) / 1000) - 1;
    this.filledAt = now;
    return this.level;
  }
}
