/** The choices behind a run of inputs. It is Mulberry32, since the runtime's `Random` allocates for each value. */
export class Dice {
  private state: number;

  /** Each round has a stream of its own, so it replays without those before it. */
  constructor(seed: number, round: number) {
    this.state = seed | 0;
    this.state = this.bits() ^ round;
    this.state = this.bits();
  }

  /** A whole number from 0 up to, and not including, `limit`. */
  below(limit: number): number {
    return Math.floor((this.bits() / 2 ** 32) * limit);
  }

  oneIn(odds: number): boolean {
    return this.below(odds) === 0;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)]!;
  }

  /** From 1 to `most` items. */
  some<Item>(most: number, make: () => Item): Item[] {
    return Array.from({ length: 1 + this.below(most) }, make);
  }

  private bits(): number {
    let bits = (this.state = (this.state + 0x6d2b79f5) | 0);
    bits = Math.imul(bits ^ (bits >>> 15), bits | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return (bits ^ (bits >>> 14)) >>> 0;
  }
}
