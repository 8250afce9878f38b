import { createHost, type Host, type MeshConfig } from "spotwire";
import { initRedisStore, redisStore } from "spotwire/redis";
import { freePort } from "../../../../dist/tools/redis-server.js";
import { startProgram } from "../programs.js";
import type { System, Trial } from "../workload.js";
import { LOOPBACK } from "./driver.js";

type Roster = Pick<MeshConfig, "actors" | "spots" | "channels">;

export async function startHost(url: string, mesh: Omit<MeshConfig, "name">): Promise<Host> {
  const host = createHost({
    store: redisStore(url),
    logLevel: "error",
    meshes: [{ name: "bench", ...mesh }],
  });
  await host.start();
  return host;
}

/** An object server and an object client, which find each other in a redis-server of their own. */
export function onRedis(
  server: Roster,
  client: Roster,
  prepare: (host: Host, url: string) => Trial | Promise<Trial>,
): System<string> {
  return {
    programs: ["redis-server"],
    async serve() {
      const port = String(await freePort());
      await startProgram(
        "redis-server",
        ["--bind", LOOPBACK, "--port", port, "--save", ""],
        /ready to accept/i,
      );
      const url = `redis://${LOOPBACK}:${port}`;
      await initRedisStore(url);
      await startHost(url, { role: "server", ...server });
      return url;
    },
    prepare: async (url) => prepare(await startHost(url, { role: "client", ...client }), url),
  };
}
