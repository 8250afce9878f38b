import { Worker } from "node:worker_threads";

export const TICK_MS = 1;

/** An order to the pacer, which answers with the time that each tick was due. */
export interface Schedule {
  readonly ticks: number;
}

/** Unlike `performance.now`, it is the same in every thread. */
export const nowMs = (): number => Number(process.hrtime.bigint()) / 1e6;

/**
 * Starts `perTick` operations at each tick, whether or not earlier ones are done, and gives the milliseconds from
 * when each was due until it was done. A stall therefore counts against every operation that it held up.
 */
export function openLoop(
  perTick: number,
  operation: () => Promise<unknown>,
): (ms: number) => Promise<number[]> {
  const pacer = new Worker(new URL("pacer.js", import.meta.url));
  pacer.unref();
  return (ms) =>
    new Promise<number[]>((resolve, reject) => {
      const ticks = Math.ceil(ms / TICK_MS);
      const delays: number[] = [];
      pacer.on("message", (due: number) => {
        const done = (): void => {
          if (delays.push(nowMs() - due) === ticks * perTick) resolve(delays);
        };
        for (let call = 0; call < perTick; call++) operation().then(done, reject);
      });
      pacer.postMessage({ ticks } satisfies Schedule);
    }).finally(() => pacer.removeAllListeners("message").unref());
}
