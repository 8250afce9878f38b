import { constants } from "node:os";
import { Command, InvalidArgumentError, Option } from "commander";
import { measure } from "./measure.js";
import { rounded, table } from "./report.js";
import { loadWorkload, workloadNames } from "./workloads/index.js";

function parseSeconds(text: string): number {
  const seconds = Number(text);
  if (seconds > 0 && seconds <= 86_400) return seconds;
  throw new InvalidArgumentError("It must be a number above 0, and at most 86400.");
}

const options = new Command("npm run bench --")
  .description("Measures Spotwire beside its peers on this machine's loopback interface.")
  .addOption(new Option("--only <workload...>", "run these and no others").choices(workloadNames))
  .option("--json", "print only {workload: {system: figure}}")
  .option("--seconds <number>", "how long to measure each workload", parseSeconds, 38)
  .parse()
  .opts<{ only?: string[]; json?: true; seconds: number }>();

const interrupt = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => {
    process.exitCode = 128 + constants.signals[signal];
    interrupt.abort(new Error(`stopped by ${signal}`));
  });
}

try {
  const figures: Record<string, Record<string, number>> = {};
  for (const name of new Set(options.only ?? workloadNames)) {
    console.error(`Measuring ${name} for about ${options.seconds} s`);
    const workload = await loadWorkload(name);
    const results = await measure(name, workload, options.seconds * 1000, interrupt.signal);
    figures[name] = Object.fromEntries([...results].map(([system, { median }]) => [system, rounded(median)]));
    if (!options.json) console.log(table(name, workload, results));
  }
  if (options.json) console.log(JSON.stringify(figures, null, 2));
} catch (error) {
  console.error(`bench: ${(error as Error).message}`);
  process.exitCode ??= 1;
}
