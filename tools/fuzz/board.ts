import type { Reach } from "./target.js";

/** Inputs are numbered from 0, and each so many of them are a round. */
export const ROUND = 250;

const CELLS = ["index", "length", "stopped", "refused", "accepted"] as const;
const HEADER_BYTES = 8 * CELLS.length;
const INPUT_BYTES = 2 ** 20;

/** What the fuzzing thread is doing, in shared memory, so that it can be told after that thread has hung or died. */
export class Board {
  private readonly cells: Float64Array;
  private readonly bytes: Uint8Array;

  constructor(readonly memory = new SharedArrayBuffer(HEADER_BYTES + INPUT_BYTES)) {
    this.cells = new Float64Array(memory, 0, CELLS.length);
    this.bytes = new Uint8Array(memory, HEADER_BYTES);
  }

  get(cell: (typeof CELLS)[number]): number {
    return this.cells[CELLS.indexOf(cell)]!;
  }

  set(cell: (typeof CELLS)[number], value: number): void {
    this.cells[CELLS.indexOf(cell)] = value;
  }

  count(reach: Reach): void {
    this.set(reach, this.get(reach) + 1);
  }

  get input(): Buffer {
    return Buffer.from(this.bytes.subarray(0, this.get("length")));
  }

  readonly note = (input: Uint8Array): void => {
    this.bytes.set(input.subarray(0, INPUT_BYTES));
    this.set("length", input.length);
  };
}
