import type { Client } from "../systems/driver.js";
import type { System, Workload } from "../workload.js";
import { echoes } from "./request.js";

export function localCalls(calls: number): Workload {
  const system = (start: () => Promise<Client>): System => ({
    prepare: async () => echoes(calls).trial(await start()),
  });
  return {
    summary: `70-byte requests within one host, ${calls} in flight; Moleculer shares the object, and Spotwire copies it`,
    unit: "calls/s",
    systems: {
      spotwire: system(async () => (await import("../systems/local.js")).localChannel()),
      actor: system(async () => (await import("../systems/local.js")).localActor()),
      moleculer: system(async () => (await import("../systems/moleculer.js")).localAction()),
    },
  };
}
