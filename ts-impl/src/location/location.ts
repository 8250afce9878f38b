import type { Environment } from "../core/environment.js";
import { Lease } from "./lease.js";
import { Registry } from "./registry.js";
import type { LocationStore, StoreConnection } from "./store.js";

/** One host's standing in the store: its connection, its lease and its descriptors. */
export class Location {
  readonly store: StoreConnection;
  readonly lease: Lease;
  readonly registry: Registry;

  constructor(env: Environment, store: LocationStore) {
    const { clock, monitor, timeouts } = env;
    this.store = store.open({
      clock,
      log: monitor.log,
      leaseMs: timeouts.leaseMs,
      timeoutMs: timeouts.storeMs,
    });
    this.lease = new Lease(env, this.store);
    this.registry = new Registry(env, this.store, this.lease);
  }

  async close(): Promise<void> {
    this.registry.stop();
    await this.lease.stop();
    await this.store.close();
  }
}
