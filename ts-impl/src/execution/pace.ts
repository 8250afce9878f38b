import type { Environment } from "../core/environment.js";

/** Fewer messages than this are never too many, so one slow turn pauses nobody. */
export const FEW = 128;
/** How long a mailbox is watched before its pace is believed. */
const WATCH_MS = 1_000;
/** Of the request timeout. The rest is for what senders have waiting, which all comes at once when a pause ends. */
const SHARE = 1 / 3;

/** FC-12: how many messages a mailbox that has a backlog gets through in good time. */
export class Pace {
  limit = Infinity;
  done = 0;

  constructor(private since: number) {}

  review({ clock, timeouts }: Environment): number {
    const now = clock.now();
    if (now - this.since >= WATCH_MS) {
      this.limit = Math.max(FEW, (this.done / (now - this.since)) * timeouts.requestMs * SHARE);
      this.since = now;
      this.done = 0;
    }
    return this.limit;
  }
}
