// A thread that posts a message at each tick. Node's timers fire up to a millisecond late, which is more than
// a call takes; Atomics.wait sleeps in the kernel for any fraction of one.
import { parentPort } from "node:worker_threads";
import { nowMs, TICK_MS, type Schedule } from "./open-loop.js";

const never = new Int32Array(new SharedArrayBuffer(4));

parentPort!.on("message", ({ ticks }: Schedule) => {
  const start = nowMs();
  for (let tick = 1; tick <= ticks; tick++) {
    const due = start + tick * TICK_MS;
    for (let left; (left = due - nowMs()) > 0;) Atomics.wait(never, 0, 0, left);
    parentPort!.postMessage(due);
  }
});
