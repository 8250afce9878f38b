import { setTimeout } from "node:timers/promises";

export async function until(condition: () => unknown): Promise<void> {
  while (!(await condition())) await setTimeout(2);
}
