// One process of one system. Any error is left uncaught: it prints its stack and ends the process,
// which fails the run.
import { loadWorkload } from "./workloads/index.js";
import type { Reading, Trial } from "./workload.js";

export type Order =
  { step: "serve" } | { step: "prepare"; address: unknown; ms: number } | { step: "run"; ms: number };

// The harness is gone, however it ended: take down this process group, with any program started here.
const stop = (): boolean => process.kill(-process.pid, "SIGKILL");
process.on("disconnect", stop).on("error", stop);
if (!process.connected) stop();

const [workloadName, systemName] = process.argv.slice(2) as [string, string];
const loading = loadWorkload(workloadName);
let trial: Trial<Reading>;

async function obey(order: Order): Promise<unknown> {
  const system = (await loading).systems[systemName]!;
  if (order.step === "serve") return system.serve!();
  if (order.step === "run") return trial(order.ms);
  trial = await system.prepare(order.address);
}

process.on("message", (order: Order) => void obey(order).then((result) => process.send!({ result })));
