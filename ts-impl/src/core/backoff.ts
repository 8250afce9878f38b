import type { Clock, Timer } from "./clock.js";
import type { Timeouts } from "./settings.js";

export interface BackoffEnvironment {
  readonly clock: Clock;
  readonly random: { fraction(): number };
  readonly timeouts: Pick<Timeouts, "redialMinMs" | "redialMaxMs">;
}

/** LK-2: the wait before a redial. Jitter keeps the peers of a node that restarts from all dialing it at the same moment. */
export class Backoff {
  private failures = 0;
  private timer: Timer | undefined;

  constructor(
    private readonly env: BackoffEnvironment,
    private readonly dial: () => void,
  ) {}

  get waiting(): boolean {
    return this.timer !== undefined;
  }

  schedule(): void {
    const { clock, random, timeouts } = this.env;
    const delay = Math.min(timeouts.redialMaxMs, timeouts.redialMinMs * 2 ** this.failures++);
    const fire = (): void => {
      this.timer = undefined;
      this.dial();
    };
    this.timer = clock.setTimeout(fire, delay * (1 - random.fraction() / 2));
  }

  reset(): void {
    this.env.clock.clearTimeout(this.timer);
    this.timer = undefined;
    this.failures = 0;
  }
}
