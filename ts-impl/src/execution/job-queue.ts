import type { Environment } from "../core/environment.js";
import { isPaused } from "./watermarks.js";

/** Counts every message that a host has queued or is handling, and so decides when it is PAUSED. */
export class JobQueue {
  bytes = 0;
  paused = false;
  private readonly resumers = new Set<() => void>();

  constructor(private readonly env: Environment) {}

  add(cost: number): void {
    this.change(cost);
  }

  remove(cost: number): void {
    this.change(-cost);
    if (this.bytes === 0) this.env.progress.notify();
  }

  /** Calls back once, when the present pause ends. */
  onResume(callback: () => void): void {
    this.resumers.add(callback);
  }

  private change(cost: number): void {
    this.bytes += cost;
    if (isPaused(this.paused, this.bytes, this.env.limits.jobQueueBytes) === this.paused) return;
    this.paused = !this.paused;
    this.env.monitor.report({ type: "pressure", paused: this.paused, bytes: this.bytes });
    if (this.paused) return;
    for (const resume of this.resumers) resume();
    this.resumers.clear();
  }
}
