import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** This process's memory after a full collection. */
export function collectedMemory(): NodeJS.MemoryUsage {
  setFlagsFromString("--expose-gc");
  (runInNewContext("gc") as () => void)();
  return process.memoryUsage();
}
