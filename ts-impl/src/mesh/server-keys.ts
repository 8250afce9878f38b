import { WRONG_SERVER_KEY } from "../transport/transport.js";

/**
 * SE-3: which key a dialer tries. CURVE needs the other end's key before it says a word, and while keys are being
 * changed a dialer cannot know which one that end has by now. It starts with the one that worked last.
 */
export class ServerKeys {
  private index = 0;
  private failures = 0;

  constructor(private readonly keys: readonly string[]) {}

  get current(): string | undefined {
    return this.keys[this.index];
  }

  /** Hears why a connection ended. True if another key is yet to be tried, so that the dial has not failed. */
  tryAnother(cause: string): boolean {
    if (cause === WRONG_SERVER_KEY) {
      this.index = (this.index + 1) % this.keys.length;
      if (++this.failures < this.keys.length) return true;
    }
    this.failures = 0;
    return false;
  }
}
