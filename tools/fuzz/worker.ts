// The thread that plays one target's inputs. Whatever it fails to catch ends it, and its supervisor reports that.
import { inspect } from "node:util";
import { parentPort, workerData } from "node:worker_threads";
import { Board, ROUND } from "./board.js";
import { Dice } from "./dice.js";
import type { Job, News } from "./supervise.js";
import { Violation, type Target } from "./target.js";

const { job, memory } = workerData as { job: Required<Job>; memory: SharedArrayBuffer };
const { targets } = (await import(job.module)) as { targets: Record<string, Target> };
const [target, board] = [targets[job.target]!, new Board(memory)];
const tell = (news: News): void => parentPort!.postMessage(news);

tell("started");
try {
  const end = job.from + job.inputs;
  for (let index = job.from; index < end;) {
    board.set("index", index);
    const round = await target.open(new Dice(job.seed, index / ROUND), board.note);
    do {
      board.set("index", index);
      board.count(await round.play());
    } while (++index < end && index % ROUND !== 0);
    await round.close?.();
    // Buffers are outside the heap, and those that nobody has written to are not resident either.
    const mib = Math.round(process.memoryUsage().arrayBuffers / 2 ** 20);
    if (mib > job.limits.buffersMiB) throw new Violation("memory", `it holds ${mib} MiB of buffers`);
  }
  tell("finished");
} catch (error) {
  if (error instanceof Violation) tell({ property: error.property, detail: error.message });
  else tell({ property: "errors", detail: inspect(error) });
}
