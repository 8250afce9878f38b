import type { Dice } from "./dice.js";

/** How far an input got: stopped by the first check, refused by a later one, or accepted. */
export type Reach = "stopped" | "refused" | "accepted";

export type Property = "errors" | "confinement" | "work" | "round trip" | "isolation" | "memory" | "progress";

export class Violation extends Error {
  constructor(
    readonly property: Property,
    detail: string,
  ) {
    super(detail);
  }
}

/** Inputs that share their state, and so replay together. */
export interface Round {
  /** Makes an input, passes it to `note`, and tries it. Anything that it throws is a failure. */
  play(): Reach | Promise<Reach>;
  close?(): Promise<void>;
}

export interface Target {
  /** How many inputs it gets by default. */
  readonly inputs: number;
  open(dice: Dice, note: (input: Uint8Array) => void): Round | Promise<Round>;
}
