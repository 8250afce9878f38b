import type { Reading, Trial } from "./workload.js";

/** gRPC is the slowest to warm up: about three seconds with one call in flight. */
const WARM_UP_ROUNDS = 4;
const COUNTED_ROUNDS = 7;

/**
 * Runs the trials in turn, round after round, for about `totalMs` in all. Taking turns spreads the
 * machine's noise over all of them, and each round starts one further along. It gives the counted readings.
 */
export async function interleave(
  trials: ReadonlyMap<string, Trial<Reading>>,
  totalMs: number,
): Promise<Map<string, Reading[]>> {
  const entries = [...trials].map(([name, trial]) => ({ name, trial, readings: [] as Reading[] }));
  const rounds = WARM_UP_ROUNDS + COUNTED_ROUNDS;
  const ms = totalMs / rounds / entries.length;
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < entries.length; turn++) {
      const { trial, readings } = entries[(round + turn) % entries.length]!;
      const reading = await trial(ms);
      if (round >= WARM_UP_ROUNDS) readings.push(reading);
    }
  }
  return new Map(entries.map(({ name, readings }) => [name, readings]));
}
