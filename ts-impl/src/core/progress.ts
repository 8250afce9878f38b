import type { Clock } from "./clock.js";

/** Lets startup and shutdown wait for a condition without polling. Whatever may fulfil one calls `notify`. */
export class Progress {
  private readonly checks = new Set<() => void>();
  private scheduled = false;

  constructor(private readonly clock: Clock) {}

  notify(): void {
    if (this.checks.size === 0 || this.scheduled) return;
    this.scheduled = true;
    // Later, so that conditions never see a change that is half made.
    this.clock.defer(() => {
      this.scheduled = false;
      for (const check of this.checks) check();
    });
  }

  /** Resolves to true once the condition holds, or to false when the time is up. */
  until(condition: () => boolean, timeoutMs: number): Promise<boolean> {
    if (condition()) return Promise.resolve(true);
    return new Promise((resolve) => {
      const finish = (met: boolean): void => {
        this.checks.delete(check);
        this.clock.clearTimeout(timer);
        resolve(met);
      };
      const check = (): void => {
        if (condition()) finish(true);
      };
      const timer = this.clock.setTimeout(() => finish(condition()), timeoutMs);
      this.checks.add(check);
    });
  }
}
