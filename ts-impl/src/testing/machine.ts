import type { Clock, Timer } from "../core/clock.js";
import type { Event, VirtualTime } from "./virtual-time.js";

interface Task {
  callback: (() => void) | undefined;
  event: Event | undefined;
}

/** What one host runs on. Everything that reaches the host comes through here, so this is where it stalls or dies. */
export class Machine implements Clock {
  crashed = false;
  /** Timers that have neither fired nor been cleared. */
  readonly timers = new Set<Task>();
  /** What has fallen due during a stall. */
  private stalled: Task[] | undefined;

  /** @param rate - How fast its clock runs against the store's. */
  constructor(
    readonly name: string,
    private readonly time: VirtualTime,
    private readonly rate = 1,
  ) {}

  now(): number {
    return this.time.now() * this.rate;
  }

  setTimeout(callback: () => void, ms: number): Timer {
    // As in Node, a timer takes at least a millisecond.
    const task = this.schedule(callback, (ms >= 1 ? ms : 1) / this.rate);
    this.timers.add(task);
    return task;
  }

  clearTimeout(timer: Timer | undefined): void {
    const task = timer as Task | undefined;
    if (!task) return;
    task.callback = undefined;
    if (task.event) task.event.run = undefined;
    this.timers.delete(task);
  }

  defer(callback: () => void): void {
    this.schedule(callback, 0);
  }

  /** Runs something that has come from outside: now, or when the stall is over. */
  receive(callback: () => void): void {
    this.run({ callback, event: undefined });
  }

  stall(): void {
    // A new list, so that a resumption that is under way stops.
    this.stalled = [...(this.stalled ?? [])];
  }

  resume(): void {
    const tasks = this.stalled;
    if (!tasks) return;
    const next = (): void => {
      if (this.stalled !== tasks) return;
      const task = tasks.shift();
      if (!task) return void (this.stalled = undefined);
      this.time.after(0, next);
      this.fire(task);
    };
    this.time.after(0, next);
  }

  private schedule(callback: () => void, ms: number): Task {
    const task: Task = { callback, event: this.time.after(ms, () => this.run(task)) };
    return task;
  }

  private run(task: Task): void {
    if (this.stalled) this.stalled.push(task);
    else this.fire(task);
  }

  private fire(task: Task): void {
    this.timers.delete(task);
    if (!this.crashed) task.callback?.();
  }
}
