import { AsyncResource } from "node:async_hooks";
import type { Clock } from "../core/clock.js";
import { JobList, type Job } from "./job-list.js";

/** How long handlers may run before sockets and timers get a turn, so that pings go on under a flood. */
const SLICE_MS = 5;

/** Made at load, outside any call, so it holds nobody's async context. */
const blankContext = new AsyncResource("spotwire");

/** Starts jobs in order, each in a fresh async context, and never from within a socket's callback. */
export class Scheduler {
  private readonly ready = new JobList();
  private scheduled = false;

  constructor(private readonly clock: Clock) {}

  post(job: Job): void {
    this.ready.push(job);
    if (this.scheduled) return;
    this.scheduled = true;
    this.clock.defer(this.tick);
  }

  private readonly tick = (): void => blankContext.runInAsyncScope(this.runSlice);

  private readonly runSlice = (): void => {
    const end = this.clock.now() + SLICE_MS;
    for (let job = this.ready.shift(); job; job = this.ready.shift()) {
      // eslint-disable-next-line @typescript-eslint/unbound-method -- it is given its `this`
      new AsyncResource("spotwire.turn").runInAsyncScope(job.run, job);
      if (this.clock.now() >= end) return this.clock.defer(this.tick);
    }
    this.scheduled = false;
  };
}
