import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { interleave } from "./rounds.js";
import { summarize, type Summary } from "./statistics.js";
import { Workers } from "./workers.js";
import type { Caption, Reading, System, Trial, Workload } from "./workload.js";

const INSTALLER = fileURLToPath(new URL("../../setup/install.js", import.meta.url));

/** One figure of a workload, for each of its systems. */
export interface Result extends Caption {
  readonly name: string;
  readonly systems: ReadonlyMap<string, Summary>;
}

/** Measures every system of a workload, each in processes of its own. */
export async function measure(
  name: string,
  workload: Workload,
  totalMs: number,
  interrupt: AbortSignal,
): Promise<Result[]> {
  const systems = Object.entries(workload.systems);
  const programs = systems.flatMap(([, system]) => system.programs ?? []);
  if (programs.length > 0) {
    execFileSync(process.execPath, [INSTALLER, ...new Set(programs)], { stdio: ["inherit", 2, 2] });
  }
  if (!workload.once) {
    const readings = await running(name, systems, interrupt, (trials) => interleave(trials, totalMs));
    return resultsOf(name, workload, readings);
  }
  const readings = new Map<string, Reading[]>();
  for (const system of systems) {
    await running(name, [system], interrupt, async (trials) => {
      for (const [systemName, trial] of trials)
        readings.set(systemName, [await trial(totalMs / systems.length)]);
    });
  }
  return resultsOf(name, workload, readings);
}

/** Sorts each system's readings by figure. */
export function resultsOf(
  name: string,
  workload: Workload,
  readings: ReadonlyMap<string, Reading[]>,
): Result[] {
  const result = (name: string, { summary, unit }: Caption, pick: (reading: Reading) => unknown): Result => {
    const systems = new Map<string, Summary>();
    for (const [system, own] of readings) {
      const figures = own.map(pick) as number[];
      if (!figures.every(Number.isFinite)) throw new Error(`${name}: ${system} gave no figure in some round`);
      systems.set(system, summarize(figures));
    }
    return { name, summary, unit, systems };
  };
  if (!("figures" in workload)) return [result(name, workload, (reading) => reading)];
  return Object.entries(workload.figures).map(([figure, caption]) =>
    result(`${name}-${figure}`, caption, (reading) => (reading as Record<string, number>)[figure]),
  );
}

/** Starts these systems, uses their trials, and ends them. */
async function running<T>(
  name: string,
  systems: [string, System][],
  interrupt: AbortSignal,
  use: (trials: Map<string, Trial<Reading>>) => Promise<T>,
): Promise<T> {
  const workers = new Workers(name, interrupt);
  const start = async ([systemName, system]: [string, System]): Promise<[string, Trial<Reading>]> => {
    const client = workers.start(systemName, "client");
    const address = system.serve && (await workers.start(systemName, "server")({ step: "serve" }));
    await client({ step: "prepare", address, ms: system.prepareMs ?? 0 });
    return [systemName, (ms) => client({ step: "run", ms }) as Promise<Reading>];
  };
  try {
    return await use(new Map(await Promise.all(systems.map(start))));
  } finally {
    await workers.stop();
  }
}
