// One host of a mesh. It starts on its parent's word, so that loading Node is no part of forming the mesh.
import { once } from "node:events";
import { collectedMemory } from "../memory.js";
import { hostOn } from "./objects.js";

export type Question = "start" | "cpu" | "memory";

const [url, hosts] = process.argv.slice(2) as [string, string];
const host = hostOn(url, { role: "server" });
const peers = new Set<string>();
let idle = false;

const linked = new Promise<void>((resolve) =>
  host.events.subscribe((event) => {
    if (event.type === "peerReady" && peers.add(event.rid).size === Number(hosts) - 1) resolve();
    if (event.type === "peerLost") peers.delete(event.rid);
    if (idle && (event.type === "peerLost" || event.type === "lease"))
      throw new Error(`the mesh did not hold while idle: ${JSON.stringify(event)}`);
  }),
);

function cpuMicros(): number {
  const { user, system } = process.cpuUsage();
  return user + system;
}

const answers: Record<Question, () => unknown> = {
  async start() {
    const before = cpuMicros();
    await Promise.all([host.start(), linked]);
    return cpuMicros() - before;
  },
  cpu() {
    idle = true;
    if (peers.size !== Number(hosts) - 1) throw new Error(`one of ${hosts} hosts has ${peers.size} peers`);
    return cpuMicros();
  },
  memory: collectedMemory,
};

process.send!("loaded");
for (;;) {
  const [question] = (await once(process, "message")) as [Question];
  process.send!(await answers[question]());
}
