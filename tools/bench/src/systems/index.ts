import type { System, Trial } from "../workload.js";
import type { Client, Driver, Handlers } from "./driver.js";

/** Loaded on demand, so that a process holds no library but the one that it measures. */
const drivers = {
  spotwire: async () => (await import("./spotwire.js")).plain,
  curve: async () => (await import("./spotwire.js")).curve,
  moleculer: async () => (await import("./moleculer.js")).moleculer,
  nats: async () => (await import("./nats.js")).nats,
  grpc: async () => (await import("./grpc.js")).grpc,
  zeromq: async () => (await import("./zeromq.js")).zeromq,
} satisfies Record<string, () => Promise<Driver>>;

export type DriverName = keyof typeof drivers;

/** The two sides of a job that any driver can carry. */
export interface Exchange {
  handlers(): Handlers;
  trial(client: Client): Trial;
}

/** The system that does an exchange over one driver. */
export function over(name: DriverName, exchange: Exchange): System {
  const load: () => Promise<Driver> = drivers[name];
  return {
    programs: name === "nats" ? ["nats-server"] : [],
    serve: async () => (await load()).serve(exchange.handlers()),
    prepare: async (address) => exchange.trial(await (await load()).connect(address)),
  };
}

/** One system for each driver, under the driver's name. */
export function overEach(names: readonly DriverName[], exchange: Exchange): Record<string, System> {
  return Object.fromEntries(names.map((name) => [name, over(name, exchange)]));
}
