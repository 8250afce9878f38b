// The signal comes while the host starts. tools/test/docs/deployment.test.js runs the same program under load.
import { writeFileSync } from "node:fs";
import { generateTrustProfile } from "spotwire";

writeFileSync("process.json", JSON.stringify(generateTrustProfile("prod")));
Object.assign(process.env, {
  REDIS_URL: "redis://127.0.0.1:6379",
  TRUST_FILE: "process.json",
  POD_IP: "127.0.0.1",
  MESH_PORT: "0",
  PROBE_PORT: "0",
});
setImmediate(() => process.kill(process.pid, "SIGTERM"));
// EXAMPLE docs/deployment.md#the-process
