import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { memoryStore, type Host } from "spotwire";
import { gatewayHost, webServer } from "./gateway.js";
import { worldHost } from "./world.js";

export interface Arena {
  /** The page, at each gateway. */
  readonly urls: readonly string[];
  readonly gateways: readonly Host[];
  readonly worlds: readonly Host[];
  stop(): Promise<void>;
}

const PAGE = new URL("ts-impl/examples/arena/page/", import.meta.resolve("spotwire/package.json"));

/** Two world hosts, and a gateway for each port. They share a process here, and talk over sockets all the same. */
export async function startArena(ports: readonly number[]): Promise<Arena> {
  const [store, secret, files] = [
    memoryStore(),
    randomBytes(32),
    new Map<string, { type: string; body: string }>(),
  ];
  const servers = ports.map((port) => webServer(secret, files).listen(port, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const bound = servers.map((server) => (server.address() as AddressInfo).port);
  const urls = bound.map((port) => `http://127.0.0.1:${port}`);

  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL("page.ts", PAGE))],
    bundle: true,
    write: false,
    define: { GATEWAY_PORTS: JSON.stringify(bound) },
  });
  files.set("/page.js", { type: "text/javascript", body: outputFiles[0]!.text });
  files.set("/", { type: "text/html", body: await readFile(new URL("index.html", PAGE), "utf8") });

  const origins = urls.flatMap((url) => [url, url.replace("127.0.0.1", "localhost")]);
  const worlds = [worldHost(store), worldHost(store)];
  const gateways = servers.map((server) => gatewayHost(store, secret, server, origins));
  for (const host of [...worlds, ...gateways]) await host.start();
  return {
    urls,
    gateways,
    worlds,
    async stop() {
      for (const host of [...gateways, ...worlds]) await host.shutdown();
      for (const server of servers) server.close().closeAllConnections();
    },
  };
}
