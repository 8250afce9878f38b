import type { Socket } from "node:net";

/** How a link is cut: it goes silent, and carries all that it held once it heals; or its connections are reset. */
export type Cut = "silence" | "reset";

/** A connection through a proxy, from the party that dialed to the one that was dialed. */
export class Wire {
  /** What each end has sent that has yet to be passed on. `null` is its close, which a silent link holds back too. */
  private readonly held: [(Buffer | null)[], (Buffer | null)[]] = [[], []];

  constructor(
    private readonly ends: readonly [dialer: Socket, dialed: Socket],
    /** The state of each direction, the dialer's first. */
    private readonly cuts: () => readonly (Cut | undefined)[],
  ) {
    ends.forEach((socket, side) => {
      const take = (chunk: Buffer | null): void => void (this.held[side]!.push(chunk), this.flow());
      socket.setNoDelay().on("error", () => {});
      socket.on("data", take).on("close", () => take(null));
    });
  }

  flow(): void {
    const cuts = this.cuts();
    if (cuts.includes("reset")) return this.reset();
    this.held.forEach((chunks, side) => {
      if (cuts[side]) return;
      const to = this.ends[1 - side]!;
      for (const chunk of chunks.splice(0)) {
        if (!chunk) to.destroySoon();
        else if (to.writable) to.write(chunk);
      }
    });
  }

  reset(): void {
    for (const socket of this.ends) socket.destroy();
  }
}
