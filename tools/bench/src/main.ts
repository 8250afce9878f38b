import { accessSync, constants as access, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { dirname } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { chart, CHARTED } from "./chart.js";
import { measure, type Result } from "./measure.js";
import { json, table } from "./report.js";
import { loadWorkload, READING_PROC, workloadNames } from "./workloads/index.js";

function parseSeconds(text: string): number {
  const seconds = Number(text);
  if (seconds > 0 && seconds <= 86_400) return seconds;
  throw new InvalidArgumentError("It must be a number above 0, and at most 86400.");
}

const options = new Command("npm run bench --")
  .description("Measures Spotwire beside its peers on this machine's loopback interface.")
  .addOption(new Option("--only <workload...>", "run these and no others").choices(workloadNames))
  .option("--json", "print only {workload: {system: figure}}")
  .option("--chart <file>", `also draw these as SVG: ${CHARTED.join(", ")}`)
  .option("--seconds <number>", "how long to measure each workload", parseSeconds, 38)
  .parse()
  .opts<{ only?: string[]; json?: true; chart?: string; seconds: number }>();

const interrupt = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => {
    process.exitCode = 128 + constants.signals[signal];
    interrupt.abort(new Error(`stopped by ${signal}`));
  });
}

try {
  const names = new Set(options.only ?? workloadNames);
  for (const name of process.platform === "linux" ? [] : READING_PROC) {
    if (names.delete(name)) console.error(`Leaving out ${name}, which needs Linux`);
  }
  if (options.chart !== undefined) {
    // Both would otherwise come to light only after the whole run.
    if (!CHARTED.some((name) => names.has(name)))
      throw new Error(`--chart needs one of ${CHARTED.join(", ")}`);
    accessSync(dirname(options.chart), access.W_OK);
  }

  const results: Result[] = [];
  for (const name of names) {
    const workload = await loadWorkload(name);
    console.error(
      `Measuring ${name}${workload.once ? ", one system at a time" : ` for about ${options.seconds} s`}`,
    );
    for (const result of await measure(name, workload, options.seconds * 1000, interrupt.signal)) {
      results.push(result);
      if (!options.json) console.log(table(result, !workload.once));
    }
  }
  if (options.json) console.log(json(results));
  if (options.chart !== undefined)
    writeFileSync(options.chart, chart(results.filter(({ name }) => CHARTED.includes(name))));
} catch (error) {
  console.error(`bench: ${(error as Error).message}`);
  process.exitCode ??= 1;
}
