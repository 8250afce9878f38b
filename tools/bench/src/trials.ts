import type { Trial } from "./workload.js";

/** Keeps `count` operations in flight, and gives operations a second. */
export function inFlight(count: number, operation: () => Promise<unknown>): Trial {
  return async (ms) => {
    const start = performance.now();
    let done = 0;
    const loop = async (): Promise<void> => {
      do {
        await operation();
        done++;
      } while (performance.now() - start < ms);
    };
    await Promise.all(Array.from({ length: count }, loop));
    return perSecond(done, start);
  };
}

/** Does an operation for each number below `total`, with `count` in flight. */
export async function times(
  total: number,
  count: number,
  operation: (number: number) => Promise<unknown>,
): Promise<void> {
  let next = 0;
  const loop = async (): Promise<void> => {
    while (next < total) await operation(next++);
  };
  await Promise.all(Array.from({ length: count }, loop));
}

/** Repeats a synchronous operation, and gives operations a second. */
export function backToBack(operation: () => void): Trial {
  // Reading the clock costs as much as a fast operation, so it is read once a stride.
  const stride = 100;
  return (ms) => {
    const start = performance.now();
    let done = 0;
    do {
      for (let step = 0; step < stride; step++) operation();
      done += stride;
    } while (performance.now() - start < ms);
    return perSecond(done, start);
  };
}

function perSecond(done: number, start: number): number {
  return (done * 1000) / (performance.now() - start);
}
