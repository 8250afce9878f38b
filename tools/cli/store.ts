import type { Command } from "commander";

export function registerStore(program: Command): void {
  program
    .command("store")
    .description("manage the Location Store in Redis")
    .command("init")
    .description(
      "declare a namespace new, so that its first hosts do not wait out a lease; run it before any host has started",
    )
    .requiredOption("--redis <url>", "redis:// or rediss:// URL of the primary, or of any node of a Cluster")
    .option("--namespace <name>", "the namespace", "default")
    .action(async ({ redis, namespace }: { redis: string; namespace: string }) => {
      const { initRedisStore } = await import("../../ts-impl/src/redis.js");
      const { created } = await initRedisStore(redis, { namespace });
      console.log(
        created
          ? `Namespace "${namespace}" is ready.`
          : `Namespace "${namespace}" exists already; nothing was changed.`,
      );
    });
}
