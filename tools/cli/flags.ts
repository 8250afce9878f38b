import { InvalidArgumentError, Option, type Command } from "commander";
import { nameFault } from "../../ts-impl/src/core/names.js";
import type { ReadConnection, StoreAddress } from "../operator/store/connection.js";

export interface StoreFlags {
  redis?: string;
  namespace: string;
}

/** The flags of every command that works on a deployment's store. */
export function withStoreFlags(command: Command): Command {
  const redis = "redis:// or rediss:// URL of the primary, or of any node of a Cluster";
  return command
    .addOption(new Option("--redis <url>", redis).env("SPOTWIRE_REDIS"))
    .addOption(
      new Option("--namespace <name>", "the namespace").env("SPOTWIRE_NAMESPACE").default("default"),
    );
}

export function storeAddress({ redis, namespace }: StoreFlags): StoreAddress {
  if (!redis)
    throw new Error("say where Redis is, with --redis URL or the environment variable SPOTWIRE_REDIS");
  return { redis, namespace };
}

/** Lends a connection that only reads. */
export async function readingStore<T>(
  flags: StoreFlags,
  use: (store: ReadConnection) => Promise<T>,
): Promise<T> {
  const { ReadConnection } = await import("../operator/store/connection.js");
  const store = new ReadConnection(storeAddress(flags));
  try {
    return await use(store);
  } finally {
    store.close();
  }
}

/** Parses a number of seconds. */
export function secondsUpTo(most: number): (text: string) => number {
  return (text) => {
    if (Number(text) > 0 && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a number of seconds above 0, and at most ${most}.`);
  };
}

/** Parses an id or a name. */
export function validName(text: string): string {
  const fault = nameFault(text);
  if (fault) throw new InvalidArgumentError(`It ${fault}.`);
  return text;
}
