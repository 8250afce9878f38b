import { Cluster, Redis } from "ioredis";
import { RedisServer } from "#tools/redis-server.js";
import { until } from "../support/hosts.js";

/** Runs one command on a server, over a connection of its own. */
export async function command({ host, port }, ...args) {
  const client = new Redis({ host, port, retryStrategy: null });
  try {
    return await client.call(...args);
  } finally {
    client.disconnect();
  }
}

const shows = (server, text, ...args) => until(async () => (await command(server, ...args)).includes(text));
const nodeOf = ({ host, port }) => ({ host, port });

/** Servers, with the `source` that reaches them and an `admin` client. */
function topology(servers, source, admin) {
  admin.on("error", () => {});
  const close = () => (admin.disconnect(), Promise.all(servers.map((server) => server.close())));
  return { servers, source, admin, close };
}

export async function startStandalone() {
  const server = await RedisServer.start();
  return topology([server], server.url, new Redis(server.url));
}

export async function startReplicaOf(primary) {
  const replica = await RedisServer.start({ config: [`replicaof ${primary.host} ${primary.port}`] });
  await shows(replica, "master_link_status:up", "INFO");
  return replica;
}

/** A primary, its replica and a Sentinel. */
export async function startSentinel() {
  const primary = await RedisServer.start();
  const replica = await startReplicaOf(primary);
  const config = [`sentinel monitor main ${primary.host} ${primary.port} 1`];
  const sentinel = await RedisServer.start({ mode: "sentinel", config });
  const source = { sentinels: [nodeOf(sentinel)], name: "main" };
  return topology([primary, replica, sentinel], source, new Redis(source));
}

/** Two primaries, with half of the slots each, and a replica of the first. */
export async function startCluster() {
  const start = () => RedisServer.start({ mode: "cluster" });
  const servers = await Promise.all([start(), start(), start()]);
  const [first, second, replica] = servers;
  await command(first, "CLUSTER", "ADDSLOTSRANGE", 0, 8191);
  await command(second, "CLUSTER", "ADDSLOTSRANGE", 8192, 16383);
  const meet = async (from, to) => {
    const [, busPort] = /@(\d+).*myself/.exec(await command(to, "CLUSTER", "NODES"));
    await command(from, "CLUSTER", "MEET", to.host, to.port, busPort);
  };
  await Promise.all([meet(first, second), meet(first, replica), meet(second, replica)]);
  const firstId = await command(first, "CLUSTER", "MYID");
  await shows(replica, firstId, "CLUSTER", "NODES");
  await command(replica, "CLUSTER", "REPLICATE", firstId);
  await shows(replica, "master_link_status:up", "INFO");
  for (const server of servers) await shows(server, "cluster_state:ok", "CLUSTER", "INFO");
  const cluster = [nodeOf(first)];
  return topology(servers, { cluster }, new Cluster(cluster));
}
