/** FC-2, FC-3: the balance of one direction of a link. Its sender and its receiver each keep one. */
export class Balance {
  bytes: number;

  constructor(readonly window: number) {
    this.bytes = window;
  }

  /** Any balance at all pays for a frame, so that a message may be larger than the window. */
  get available(): boolean {
    return this.bytes > 0;
  }

  spend(cost: number): void {
    this.bytes -= cost;
  }

  /** False if that is more than was ever spent. */
  grant(bytes: number): boolean {
    this.bytes += bytes;
    return this.bytes <= this.window;
  }
}

/** FC-4, FC-6: the receiver's side, which decides when credit goes back. */
export class CreditReturn extends Balance {
  private due = 0;
  private withheld = 0;

  /** A frame's cost is held back until the host's pause ends. */
  withhold(cost: number): void {
    this.withheld += cost;
  }

  /** The pause has ended. Returns the credit to send now, or 0. */
  resume(): number {
    const { withheld } = this;
    this.withheld = 0;
    return this.fallDue(withheld);
  }

  /** Returns the credit to send now, or 0. A quarter of the window at a time keeps the sender from ever stopping. */
  fallDue(cost: number): number {
    this.due += cost;
    if (this.due < this.window / 4) return 0;
    const { due } = this;
    this.due = 0;
    this.grant(due);
    return due;
  }
}
