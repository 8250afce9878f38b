import type { Environment } from "../core/environment.js";
import { FramePipe } from "../transport/frame-pipe.js";
import type { Traffic } from "./lanes.js";
import type { PeerLink } from "./peer.js";

/**
 * CH-8: a node's link to itself. What is sent on it comes back, so a local call is encoded, charged
 * and queued by the very code that handles a remote one.
 */
export class LocalLink implements PeerLink {
  readonly unreadBytes = 0;
  /** Frames that were sent and have yet to come back. */
  inFlight = 0;
  private readonly pipe: FramePipe;
  private readonly batches: Uint8Array[] = [];
  private scheduled = false;

  constructor(
    private readonly env: Environment,
    receive: (body: Traffic, length: number) => void,
  ) {
    const impossible = (message: string): void => this.abort({ message });
    // It is flushed here, so that a frame leaves and comes back in one round of the event loop.
    this.pipe = new FramePipe(
      { defer() {} },
      () => ({ send: (batch) => void this.batches.push(batch), close() {} }),
      {
        frame: (body, length) => {
          receive(body as Traffic, length);
          if (--this.inFlight === 0) env.progress.notify();
        },
        malformed: impossible,
        closed: impossible,
      },
    );
  }

  send(body: Traffic): number {
    const length = this.pipe.send(body);
    this.inFlight++;
    if (!this.scheduled) this.env.clock.defer(this.comeBack);
    this.scheduled = true;
    return length;
  }

  private readonly comeBack = (): void => {
    this.scheduled = false;
    this.pipe.flush();
    for (const batch of this.batches.splice(0)) this.pipe.message(batch);
  };

  abort({ message }: { message: string }): void {
    throw new Error(`a node broke the protocol towards itself: ${message}`);
  }
}
