import { randomFillSync } from "node:crypto";
import { hostname } from "node:os";
import { performance } from "node:perf_hooks";
import type { Clock } from "../core/clock.js";
import { Random } from "../core/random.js";
import type { Transport } from "../transport/transport.js";
import { ZeromqTransport } from "../transport/zeromq-transport.js";

/** Everything that a host takes from the world outside it. */
export interface Platform {
  readonly clock: Clock;
  readonly random: Random;
  readonly transport: Transport;
  readonly machine: string;
}

export const systemClock: Clock = {
  now: () => performance.now(),
  setTimeout: (callback, ms) => setTimeout(callback, ms),
  clearTimeout: (timer) => clearTimeout(timer as NodeJS.Timeout | undefined),
  defer: (callback) => void setImmediate(callback),
};

export function systemPlatform(): Platform {
  return {
    clock: systemClock,
    random: new Random(randomFillSync),
    transport: new ZeromqTransport(),
    machine: hostname(),
  };
}
