import { expectSame, message } from "../message.js";
import { overEach, type Exchange } from "../systems/index.js";
import { inFlight } from "../trials.js";
import type { Workload } from "../workload.js";

const SYSTEMS = ["spotwire", "moleculer", "nats", "grpc", "zeromq"] as const;

/** Keeps `calls` requests in flight, and checks that each comes back as it went. */
export function echoes(calls: number, text?: string): Exchange {
  return {
    handlers: () => ({ request: (received) => received, send() {} }),
    trial({ request }) {
      let sequence = 0;
      return inFlight(calls, async () => {
        const sent = message(sequence++, text);
        expectSame(await request(sent), sent);
      });
    },
  };
}

export const smallRequests = (calls: number): Workload => ({
  summary: `70-byte requests, ${calls} in flight`,
  unit: "calls/s",
  systems: overEach(SYSTEMS, echoes(calls)),
});

export const largeRequests: Workload = {
  summary: "64 KiB requests and replies, 16 in flight",
  unit: "calls/s",
  systems: overEach(SYSTEMS, echoes(16, Buffer.alloc(64 * 1024, "move ").toString())),
};
