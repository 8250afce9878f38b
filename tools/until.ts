import { setTimeout as pause } from "node:timers/promises";

const POLL_MS = 50;

/** Asks again and again until nothing is amiss, or time is up, and gives what was amiss at the last. */
export async function settle(ms: number, amiss: () => string[] | Promise<string[]>): Promise<string[]> {
  for (const deadline = performance.now() + ms; ; await pause(POLL_MS)) {
    const found = await amiss();
    if (found.length === 0 || performance.now() > deadline) return found;
  }
}

/** Throws if the condition does not come true within two minutes. */
export async function until(what: string, condition: () => boolean | Promise<boolean>): Promise<void> {
  const [missed] = await settle(120_000, async () => ((await condition()) ? [] : [what]));
  if (missed) throw new Error(`gave up waiting until ${missed}`);
}
