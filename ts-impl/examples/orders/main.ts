import { parseArgs } from "node:util";
import { memoryStore } from "spotwire";
import { redisStore } from "spotwire/redis";
import { orderService } from "./app.js";

const { values } = parseArgs({
  options: { port: { type: "string", default: "3000" }, redis: { type: "string" } },
});
const app = orderService(
  values.redis === undefined ? memoryStore() : redisStore(values.redis, { namespace: "orders" }),
);
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void app.close());
await app.listen({ port: Number(values.port) });
