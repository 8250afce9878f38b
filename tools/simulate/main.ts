import { parseArgs } from "node:util";
import type { History } from "./history.js";
import { Run } from "./run.js";

const TRACE_LINES = 40;

/** The faults, and what happened to the object concerned, up to the first violation. */
function report(seed: number, { violations: [first], trace }: History, whole: boolean): string {
  const { check, detail, subject, at } = first!;
  const relevant = trace.filter((line) => whole || (line.at <= at && (line.subject ?? subject) === subject));
  const lines = relevant
    .slice(whole ? 0 : -TRACE_LINES)
    .map((line) => `  ${line.at.toFixed(1).padStart(9)} ms  ${line.text}`);
  return [
    `seed ${seed} fails "${check}" at ${at.toFixed(1)} ms: ${detail}`,
    ...lines,
    `replay: npm run simulate -- --seed ${seed} --trace`,
  ].join("\n");
}

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    runs: { type: "string", default: "1" },
    trace: { type: "boolean", default: false },
  },
});
const [first, runs] = [Number(values.seed), Number(values.runs)];
if (!Number.isSafeInteger(first) || !Number.isSafeInteger(runs) || runs < 1)
  throw new Error("--seed and --runs take whole numbers");

let turns = 0;
for (let seed = first; seed < first + runs && !process.exitCode; seed++) {
  const run = new Run(seed);
  await run.play().catch((error: unknown) => run.history.fail("recovery", String(error)));
  turns += run.history.turns;
  if (run.history.violations.length === 0) continue;
  console.log(report(seed, run.history, values.trace));
  process.exitCode = 1;
}
if (!process.exitCode) console.log(`seeds ${first} to ${first + runs - 1} are clean, over ${turns} turns`);
