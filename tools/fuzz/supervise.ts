import { inspect } from "node:util";
import { Worker } from "node:worker_threads";
import { Board, ROUND } from "./board.js";
import type { Property, Reach } from "./target.js";

export const LIMITS = { heapMiB: 128, buffersMiB: 256, residentGrowthMiB: 512, hangMs: 30_000 };
const WATCH_MS = 100;

export interface Job {
  readonly target: string;
  readonly seed: number;
  readonly inputs: number;
  /** The first input's number, which must begin a round. */
  readonly from?: number;
  /** The URL of a module that exports `targets`. */
  readonly module?: string;
  readonly limits?: typeof LIMITS;
}

interface Finding {
  readonly property: Property;
  readonly detail: string;
}

export type News = "started" | "finished" | Finding;

export interface Result extends Readonly<Record<Reach, number>> {
  readonly seconds: number;
  readonly peakResidentMiB: number;
  readonly failure: (Finding & { readonly index: number; readonly input: Buffer }) | undefined;
}

/** Plays a job in a thread with a capped heap, and watches its progress and the process's memory from this one. */
export async function supervise(asked: Job, signal?: AbortSignal): Promise<Result> {
  const module = new URL("targets/index.js", import.meta.url).href;
  const job = { from: 0, module, limits: LIMITS, ...asked };
  const { heapMiB, residentGrowthMiB, hangMs } = job.limits;
  const residentMiB = (): number => Math.round(process.memoryUsage.rss() / 2 ** 20);
  const [board, start, before] = [new Board(), performance.now(), residentMiB()];
  const worker = new Worker(new URL("worker.js", import.meta.url), {
    workerData: { job, memory: board.memory },
    // The stack of a main thread, so that what would overflow there does here.
    resourceLimits: { maxOldGenerationSizeMb: heapMiB, stackSizeMb: 1.2 },
  });

  let peakResidentMiB = before;
  let watchdog: NodeJS.Timeout | undefined;
  const finding = await new Promise<Finding | undefined>((resolve) => {
    // Counting ticks, and not time, means that a stall of the whole process is not blamed on an input.
    let [index, stillTicks] = [-1, 0];
    const watch = (): void => {
      stillTicks = index === board.get("index") ? stillTicks + 1 : 0;
      index = board.get("index");
      if (stillTicks * WATCH_MS >= hangMs)
        resolve({ property: "progress", detail: `it hung for ${hangMs} ms` });
      peakResidentMiB = Math.max(peakResidentMiB, residentMiB());
      if (peakResidentMiB - before > residentGrowthMiB)
        resolve({ property: "memory", detail: `the process grew by ${peakResidentMiB - before} MiB` });
    };
    signal?.addEventListener("abort", () => resolve(undefined));
    worker.on("message", (news: News) => {
      if (news === "started") watchdog = setInterval(watch, WATCH_MS);
      else resolve(news === "finished" ? undefined : news);
    });
    worker.on("error", (error: NodeJS.ErrnoException | undefined) =>
      resolve(
        error?.code === "ERR_WORKER_OUT_OF_MEMORY"
          ? { property: "memory", detail: `the heap passed ${heapMiB} MiB` }
          : { property: "errors", detail: `nothing caught ${inspect(error)}` },
      ),
    );
    worker.on("exit", () => resolve({ property: "progress", detail: "it waits for what can never happen" }));
  });
  clearInterval(watchdog);
  await worker.terminate();
  return {
    stopped: board.get("stopped"),
    refused: board.get("refused"),
    accepted: board.get("accepted"),
    seconds: (performance.now() - start) / 1000,
    peakResidentMiB,
    failure: finding && { ...finding, index: board.get("index"), input: board.input },
  };
}

export function report({ target, seed }: Job, result: Result): string {
  const { stopped, refused, accepted, seconds, peakResidentMiB, failure } = result;
  if (failure) {
    const { property, detail, index, input } = failure;
    const from = index - (index % ROUND);
    return [
      `${target} fails "${property}" with seed ${seed} at input ${index}: ${detail}`,
      `input, in base64: ${input.toString("base64")}`,
      `replay: npm run fuzz -- --target ${target} --seed ${seed} --from ${from} --inputs ${index - from + 1}`,
    ].join("\n");
  }
  const inputs = stopped + refused + accepted;
  const share = (count: number): string => `${Math.round((100 * count) / (inputs || 1))}%`;
  return (
    `${target}: ${inputs} inputs clean in ${seconds.toFixed(1)} s; ${share(refused + accepted)} passed the first check, ` +
    `${share(accepted)} were accepted; at most ${peakResidentMiB} MiB resident`
  );
}
