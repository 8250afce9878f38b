import { DEFAULT_TIMEOUTS } from "../../ts-impl/src/core/settings.js";
import { KINDS, type Tally } from "./application.js";
import type { Reading } from "./host-process.js";
import { ratesOf, type Sample } from "./rig.js";

export const OVERLOAD = 10;
export const MiB = 1024 * 1024;

/** All that a run has measured. */
export interface Figures {
  /** What the host could take in a second, before the overload and after it. */
  readonly before: Tally;
  readonly after: Tally;
  /** From the start of the overload to its end, evenly spaced. */
  readonly samples: readonly Sample[];
  readonly leastLeaseMs: number;
}

export function readingsOf({ server, callers }: Sample): [name: string, reading: Reading][] {
  return [
    ["the host", server],
    ...callers.map((caller, index): [string, Reading] => [`caller ${index + 1}`, caller]),
  ];
}

/** The peaks of one process's memory in the middle third of the run, by when its queues have filled, and in the last. */
export function peaks(
  samples: readonly Sample[],
  process: number,
  field: "liveBytes" | "residentBytes",
): [number, number] {
  const bytes = samples.map((sample) => readingsOf(sample)[process]![1][field]);
  const third = Math.floor(bytes.length / 3);
  return [Math.max(...bytes.slice(-2 * third, -third)), Math.max(...bytes.slice(-third))];
}

function* load({ before, samples }: Figures): Generator<string> {
  const { offered } = ratesOf(samples[0]!, samples.at(-1)!);
  for (const kind of KINDS) {
    const times = offered[kind] / before[kind];
    if (!(times >= 0.98 * OVERLOAD))
      yield `load: the callers offered only ${times.toFixed(1)} times the capacity for ${kind}`;
  }
}

function* memory({ samples }: Figures): Generator<string> {
  // The allocator and the collector hold on to pages as they please, so resident memory gets more room.
  const slack = { liveBytes: 2 * MiB, residentBytes: 16 * MiB };
  for (const [process, [name]] of readingsOf(samples[0]!).entries()) {
    for (const field of ["liveBytes", "residentBytes"] as const) {
      const [middle, last] = peaks(samples, process, field);
      if (last > 1.1 * middle + slack[field])
        yield `memory: ${field} of ${name} grew from ${(middle / MiB).toFixed(1)} MiB to ${(last / MiB).toFixed(1)} MiB`;
    }
  }
}

function* leases({ samples, leastLeaseMs }: Figures): Generator<string> {
  const { leaseMs, renewMs } = DEFAULT_TIMEOUTS;
  if (leastLeaseMs < leaseMs - 2 * renewMs)
    yield `leases: one missed a renewal, and had ${Math.round(leastLeaseMs)} ms left`;
  for (const [name, { lapses }] of readingsOf(samples.at(-1)!))
    if (lapses > 0) yield `leases: that of ${name} lapsed`;
}

/** A trickle is not a flow: in each interval, each kind must get a quarter of what the host can do. */
function* replies({ before, samples }: Figures): Generator<string> {
  const intervals = samples.slice(1).map((sample, index) => ratesOf(samples[index]!, sample).done);
  for (const kind of KINDS) {
    const starved = intervals.filter((done) => done[kind] < before[kind] / 4).length;
    if (starved > 0)
      yield `replies: ${kind} was under a quarter of its capacity in ${starved} of ${intervals.length} intervals`;
  }
}

function* speed({ before, after }: Figures): Generator<string> {
  for (const kind of KINDS)
    if (after[kind] < 0.9 * before[kind])
      yield `speed: ${kind} is at ${Math.round(after[kind])} a second afterwards, and was at ${Math.round(before[kind])}`;
}

/** What fell short. */
export function judge(figures: Figures): string[] {
  return [load, memory, leases, replies, speed].flatMap((check) => [...check(figures)]);
}
