import { parseArgs } from "node:util";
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
const [seed, from] = [Number(values.seed), Number(values.from)];
const inputs = values.inputs === undefined ? undefined : Number(values.inputs);
if (seed >>> 0 !== seed) throw new Error("--seed takes a whole number from 0 to 4294967295");
if (inputs !== undefined && !(Number.isSafeInteger(inputs) && inputs > 0))
  throw new Error("--inputs takes a whole number above 0");
if (!(from >= 0 && from % ROUND === 0)) throw new Error(`--from takes a multiple of ${ROUND}`);
if (!values.target.every((name) => Object.hasOwn(targets, name)))
  throw new Error(`--target takes one of: ${Object.keys(targets).join(", ")}`);

for (const target of values.target) {
  const job = { target, seed, from, inputs: inputs ?? targets[target]!.inputs };
  const result = await supervise(job);
  console.log(report(job, result));
  if (result.failure) process.exitCode = 1;
}
