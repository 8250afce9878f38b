import type { Random } from "../../ts-impl/src/core/random.js";

/** The choices of a run. */
export class Dice {
  constructor(private readonly random: Random) {}

  chance(): number {
    return this.random.fraction();
  }

  pick<T>(items: readonly T[]): T {
    return items[Math.floor(this.chance() * items.length)]!;
  }
}
