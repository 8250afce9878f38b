import type { Redis } from "ioredis";

/** What a Redis has done since it started, and what it holds. */
export interface RedisUsage {
  /** User and system time of the whole process, so reading and answering count too. */
  readonly cpuMicros: number;
  readonly bytes: number;
  /** Scripts are all that a connected host sends. The commands inside them are not counted here. */
  readonly scripts: number;
  /** With those inside scripts. */
  readonly commands: number;
  /** How often one command has run, inside scripts too. */
  calls(command: string): number;
}

export async function usageOf(redis: Redis): Promise<RedisUsage> {
  const info = await redis.info("everything");
  const read = (prefix: string): string | undefined => new RegExp(`^${prefix}([\\d.]+)`, "m").exec(info)?.[1];
  // A command that has never run is not listed.
  const calls = (command: string): number => Number(read(`cmdstat_${command}:calls=`) ?? 0);
  return {
    cpuMicros: (Number(read("used_cpu_user:")) + Number(read("used_cpu_sys:"))) * 1e6,
    bytes: Number(read("used_memory:")),
    scripts: calls("eval") + calls("evalsha"),
    commands: Number(read("total_commands_processed:")),
    calls,
  };
}
