import { parseArgs } from "node:util";
import { wholeNumber } from "../flags.js";
import { ROUND } from "./board.js";
import { report, supervise } from "./supervise.js";
import { targets } from "./targets/index.js";

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    inputs: { type: "string" },
    target: { type: "string", multiple: true, default: Object.keys(targets) },
    from: { type: "string", default: "0" },
  },
});
const [seed, from] = [wholeNumber("seed", values.seed, 0), wholeNumber("from", values.from, 0)];
const inputs = values.inputs === undefined ? undefined : wholeNumber("inputs", values.inputs, 1);
if (seed >= 2 ** 32) throw new Error("--seed takes a number below 2 ** 32");
if (from % ROUND !== 0) throw new Error(`--from takes a multiple of ${ROUND}`);
if (!values.target.every((name) => Object.hasOwn(targets, name)))
  throw new Error(`--target takes one of: ${Object.keys(targets).join(", ")}`);

// A run that is interrupted says how far it got, and does not pass.
const interruption = new AbortController();
process.once("SIGINT", () => {
  process.exitCode = 130;
  interruption.abort();
});

for (const target of values.target) {
  if (interruption.signal.aborted) break;
  const job = { target, seed, from, inputs: inputs ?? targets[target]!.inputs };
  const result = await supervise(job, interruption.signal);
  console.log(report(job, result));
  if (result.failure) process.exitCode = 1;
}
