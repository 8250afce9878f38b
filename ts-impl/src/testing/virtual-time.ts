import { setImmediate as nextTurn } from "node:timers/promises";

/** A cluster's time. It stands still, while all that is due now runs by itself, until a test moves it. */
export interface TestClock {
  /** Milliseconds since the cluster was made. */
  now(): number;
  /** Moves time on, and runs what falls due, in order. */
  advance(ms: number): Promise<void>;
  /** Moves time on until the promise settles, and gives its outcome. It rejects if that takes more than `limitMs`, by default ten minutes. */
  until<Result>(promise: PromiseLike<Result>, limitMs?: number): Promise<Result>;
}

export interface Event {
  readonly at: number;
  readonly order: number;
  /** Undefined once it is cancelled. */
  run: (() => void) | undefined;
}

const before = (left: Event, right: Event): boolean => (left.at - right.at || left.order - right.order) < 0;

/** The one queue of everything that happens in a cluster. Promises settle fully between two events, so a run replays exactly. */
export class VirtualTime implements TestClock {
  private time = 0;
  private scheduled = 0;
  /** A binary heap. */
  private readonly events: Event[] = [];
  /** Only one loop takes events at a time; the others queue behind it. */
  private running: Promise<unknown> = Promise.resolve();
  private loops = 0;

  now(): number {
    return this.time;
  }

  after(ms: number, run: () => void): Event {
    const { events } = this;
    const event = { at: this.time + Math.max(0, ms), order: this.scheduled++, run };
    let index = events.length;
    for (let parent; index > 0 && before(event, events[(parent = (index - 1) >> 1)]!); index = parent)
      events[index] = events[parent]!;
    events[index] = event;
    if (this.loops === 0 && event.at === this.time) void this.advance(0);
    return event;
  }

  advance(ms: number): Promise<void> {
    return this.loop(ms, () => false);
  }

  async until<Result>(promise: PromiseLike<Result>, limitMs = 600_000): Promise<Result> {
    let settled = false;
    const settle = (): boolean => (settled = true);
    promise.then(settle, settle);
    await this.loop(limitMs, () => settled);
    if (!settled) throw new Error(`the promise was still pending after ${limitMs} ms of the cluster's time`);
    return promise;
  }

  /** Once `done`, time stops, but what is due at that moment still runs. */
  private loop(ms: number, done: () => boolean): Promise<void> {
    this.loops++;
    const work = async (): Promise<void> => {
      let end = this.time + ms;
      try {
        for (await nextTurn(); ;) {
          if (done()) end = this.time;
          if (!this.events[0] || this.events[0].at > end) break;
          const { at, run } = this.take();
          if (!run) continue;
          this.time = at;
          run();
          await nextTurn();
        }
        this.time = end;
      } finally {
        this.loops--;
      }
    };
    const result = this.running.then(work);
    this.running = result.catch(() => {});
    return result;
  }

  private take(): Event {
    const { events } = this;
    const [first, last] = [events[0]!, events.pop()!];
    for (let index = 0; index < events.length;) {
      let child = 2 * index + 1;
      if (child + 1 < events.length && before(events[child + 1]!, events[child]!)) child++;
      const sinks = child < events.length && before(events[child]!, last);
      events[index] = sinks ? events[child]! : last;
      if (!sinks) break;
      index = child;
    }
    return first;
  }
}
