import { cpuMicros } from "../proc.js";
import { programPids } from "../programs.js";
import { connect, over, type DriverName } from "../systems/index.js";
import { inFlight } from "../trials.js";
import type { System, Workload } from "../workload.js";
import { echo, echoes, SYSTEMS } from "./request.js";

const IN_FLIGHT = 64;

function metered(name: DriverName): System<{ address: unknown; pids: number[] }> {
  const server = over(name, echoes(IN_FLIGHT));
  return {
    programs: server.programs!,
    serve: async () => ({ address: await server.serve!(), pids: [process.pid, ...programPids] }),
    async prepare({ address, pids }) {
      const call = echo(await connect(name, address));
      const spent = (): number => [process.pid, ...pids].reduce((sum, pid) => sum + cpuMicros(pid), 0);
      return async (ms) => {
        let calls = 0;
        const before = spent();
        await inFlight(IN_FLIGHT, () => (calls++, call()))(ms);
        return (spent() - before) / calls;
      };
    },
  };
}

export const cpuPerCall: Workload = {
  summary: "CPU for each request, 64 in flight",
  unit: "µs",
  systems: Object.fromEntries(SYSTEMS.map((name) => [name, metered(name)])),
};
