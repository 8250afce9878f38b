import { Dialer } from "../../ts-impl/src/location/redis/dialer.js";
import { addressOf } from "../../ts-impl/src/location/redis/source.js";

const TIMEOUT_MS = 3000;

/** Only a running host sweeps, and no host will use the demo's namespace again. */
export async function clearNamespace(url: string, namespace: string): Promise<void> {
  const tag = `spotwire:{${namespace}}:`;
  const done = new AbortController();
  try {
    const redis = await new Dialer(addressOf(url), tag, TIMEOUT_MS).dial(done.signal);
    const pages = redis.scanStream({ match: `*${tag}*`, count: 1000 }) as AsyncIterable<string[]>;
    for await (const keys of pages) if (keys.length > 0) await redis.unlink(keys);
  } finally {
    done.abort();
  }
}
