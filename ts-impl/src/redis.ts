/**
 * The Location Store on Redis. It is apart from `spotwire`, so that only those who use it load ioredis.
 *
 * @module spotwire/redis
 */
import { systemClock } from "./host/platform.js";
import { initNamespace, type RedisStoreOptions } from "./location/redis/redis-store.js";
import type { RedisSource } from "./location/redis/source.js";

export { redisStore, type RedisStoreOptions } from "./location/redis/redis-store.js";
export type { RedisClusterOptions, RedisSource } from "./location/redis/source.js";

const INIT_TIMEOUT_MS = 3000;

/**
 * Declares a namespace new, so that its first hosts need not wait out a lease in case Redis has lost its data.
 * It changes nothing in a namespace that has been used or declared before, and then `created` is false.
 *
 * Call it once, when you set Redis up, and not at each start: a Redis that has just lost everything also looks
 * new, and there the wait is what keeps an object from having two owners.
 */
export function initRedisStore(
  redis: RedisSource,
  options: RedisStoreOptions = {},
): Promise<{ readonly created: boolean }> {
  const ignore = (): void => {};
  const log = { debug: ignore, info: ignore, warn: ignore, error: ignore };
  // It takes no lease, so that length only paces its dials.
  return initNamespace(redis, options, {
    clock: systemClock,
    log,
    leaseMs: INIT_TIMEOUT_MS,
    timeoutMs: INIT_TIMEOUT_MS,
  });
}
