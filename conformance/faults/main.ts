// `npm run conformance:faults`: shows that the suite catches each deliberate fault.
import { parseArgs } from "node:util";
import { loadCases } from "../runner/cases.js";
import { faultNamed, faults } from "./catalogue.js";
import { trial } from "./trial.js";

/** A trial spends much of its time waiting for a timeout. */
const AT_ONCE = 3;

const { only } = parseArgs({ options: { only: { type: "string", multiple: true } } }).values;
const chosen = only?.map(faultNamed) ?? faults;
const cases = loadCases();
const interrupt = new AbortController();
const { signal } = interrupt;
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(name, () => interrupt.abort());

let caught = 0;
const queue = chosen.values();
async function work(): Promise<void> {
  for (const fault of queue) {
    const { outcome, detail } = await trial(fault, cases, { signal });
    if (signal.aborted) return;
    if (outcome === "caught") caught++;
    console.log(
      `${outcome === "caught" ? outcome : outcome.toUpperCase()} ${fault.name} (${fault.rule})\n  ${detail}`,
    );
  }
}
await Promise.all(Array.from({ length: AT_ONCE }, work));
console.log(`\n${caught} of ${chosen.length} faults caught`);
process.exitCode = signal.aborted ? 130 : Number(caught < chosen.length);
