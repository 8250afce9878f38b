import { openLoop, TICK_MS } from "../open-loop.js";
import { percentile } from "../statistics.js";
import type { Client } from "../systems/driver.js";
import { overEach, type DriverName, type Exchange } from "../systems/index.js";
import { inFlight } from "../trials.js";
import type { Workload } from "../workload.js";
import { echo, echoes, SYSTEMS } from "./request.js";

function paced(perSecond: number): Exchange {
  return {
    ...echoes(1),
    trial(client) {
      const call = echo(client);
      const offer = openLoop((perSecond * TICK_MS) / 1000, call);
      let warm = false;
      return async (ms) => {
        // The warm-up rounds have too few calls for the compiler to finish its work.
        if (!warm) await inFlight(16, call)(2 * ms);
        warm = true;
        const delays = await offer(ms);
        return { p50: percentile(delays, 50) * 1000, p99: percentile(delays, 99) * 1000 };
      };
    },
  };
}

/** It answers at once, so its figures are the pacer's own lateness, which is part of every other. */
const nobody: Client = { request: (sent) => Promise.resolve(sent) };

function latency(perSecond: number, systems: readonly DriverName[]): Workload {
  const exchange = paced(perSecond);
  const load = `${perSecond.toLocaleString("en-US")} requests a second`;
  return {
    figures: {
      p50: { summary: `the median delay at ${load}`, unit: "µs" },
      p99: { summary: `the 99th percentile at ${load}`, unit: "µs" },
    },
    systems: { ...overEach(systems, exchange), floor: { prepare: () => exchange.trial(nobody) } },
  };
}

export const lightLoad = latency(1000, SYSTEMS);
export const heavyLoad = latency(
  10_000,
  SYSTEMS.filter((name) => name !== "grpc"),
);
