import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { interleave } from "./rounds.js";
import type { Summary } from "./statistics.js";
import { Workers } from "./workers.js";
import type { System, Trial, Workload } from "./workload.js";

const INSTALLER = fileURLToPath(new URL("../../setup/install.js", import.meta.url));

/** Starts every system of a workload in processes of its own, measures them in turn, and ends them. */
export async function measure(
  name: string,
  workload: Workload,
  totalMs: number,
  interrupt: AbortSignal,
): Promise<Map<string, Summary>> {
  const programs = Object.values(workload.systems).flatMap((system) => system.programs ?? []);
  if (programs.length > 0) {
    execFileSync(process.execPath, [INSTALLER, ...new Set(programs)], { stdio: ["inherit", 2, 2] });
  }

  const workers = new Workers(name, interrupt);
  const start = async ([systemName, system]: [string, System]): Promise<[string, Trial]> => {
    const client = workers.start(systemName, "client");
    const address = system.serve && (await workers.start(systemName, "server")({ step: "serve" }));
    await client({ step: "prepare", address, ms: system.prepareMs ?? 0 });
    return [systemName, (ms) => client({ step: "run", ms }) as Promise<number>];
  };
  try {
    const trials = await Promise.all(Object.entries(workload.systems).map(start));
    return await interleave(new Map(trials), totalMs);
  } finally {
    await workers.stop();
  }
}
