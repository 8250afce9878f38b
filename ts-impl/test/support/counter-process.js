// The counting server as a process. SIGTERM drains it, and it kills itself at the step `dieAt`.
import { createHost } from "spotwire";
import { counterHost } from "./counter-host.js";

const options = JSON.parse(process.argv[2]);
const reach = (step) => step === options.dieAt && process.kill(process.pid, "SIGKILL");
const host = createHost({ ...counterHost(options, reach), logLevel: "silent" });
await host.start();
process.once("SIGTERM", async () => process.send(await host.drain(), () => process.disconnect()));
process.send({ rid: host.mesh("world").rid });
