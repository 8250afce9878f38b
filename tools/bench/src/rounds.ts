import { summarize, type Summary } from "./statistics.js";
import type { Trial } from "./workload.js";

/** gRPC is the slowest to warm up: about three seconds with one call in flight. */
const WARM_UP_ROUNDS = 4;
const COUNTED_ROUNDS = 7;

/**
 * Runs the trials in turn, round after round, for about `totalMs` in all. Taking turns spreads the
 * machine's noise over all of them, and each round starts one further along.
 */
export async function interleave(
  trials: ReadonlyMap<string, Trial>,
  totalMs: number,
): Promise<Map<string, Summary>> {
  const entries = [...trials].map(([name, trial]) => ({ name, trial, figures: [] as number[] }));
  const rounds = WARM_UP_ROUNDS + COUNTED_ROUNDS;
  const ms = totalMs / rounds / entries.length;
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < entries.length; turn++) {
      const { name, trial, figures } = entries[(round + turn) % entries.length]!;
      const figure = await trial(ms);
      if (!Number.isFinite(figure)) throw new Error(`${name} gave ${figure}, which is no figure`);
      if (round >= WARM_UP_ROUNDS) figures.push(figure);
    }
  }
  return new Map(entries.map(({ name, figures }) => [name, summarize(figures)]));
}
