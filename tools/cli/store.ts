import type { Command } from "commander";
import { storeAddress, withStoreFlags, type StoreFlags } from "./flags.js";

export function registerStore(program: Command): void {
  const store = program.command("store").description("manage the Location Store in Redis");
  withStoreFlags(store.command("init"))
    .description(
      "declare a namespace new, so that its first hosts do not wait out a lease; run it before any host has started",
    )
    .action(async (flags: StoreFlags) => {
      const { redis, namespace } = storeAddress(flags);
      const { initRedisStore } = await import("../../ts-impl/src/redis.js");
      const { created } = await initRedisStore(redis, { namespace });
      console.log(
        created
          ? `Namespace "${namespace}" is ready.`
          : `Namespace "${namespace}" exists already; nothing was changed.`,
      );
    });
}
