import { over } from "../systems/index.js";
import type { Workload } from "../workload.js";
import { echoes } from "./request.js";

export const curve: Workload = {
  summary: "70-byte requests, 64 in flight, with CURVE and without",
  unit: "calls/s",
  systems: { spotwire: over("curve", echoes(64)), plain: over("spotwire", echoes(64)) },
};
