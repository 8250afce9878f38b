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

  constructor(env: Environment, receive: (body: Traffic, length: number) => void) {
    const { clock, progress } = env;
    const impossible = (message: string): void => this.abort({ message });
    this.pipe = new FramePipe(
      clock,
      (handler) => ({ send: (batch) => clock.defer(() => handler.message(batch)), close() {} }),
      {
        frame: (body, length) => {
          receive(body as Traffic, length);
          if (--this.inFlight === 0) progress.notify();
        },
        malformed: impossible,
        closed: impossible,
      },
    );
  }

  send(body: Traffic): number {
    const length = this.pipe.send(body);
    this.inFlight++;
    return length;
  }

  abort({ message }: { message: string }): void {
    throw new Error(`a node broke the protocol towards itself: ${message}`);
  }
}
