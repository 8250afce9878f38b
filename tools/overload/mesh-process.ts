// Some hosts of a large mesh. All settings are the defaults, but for the level of the log.
import { contract, request, serveNode, type Host } from "spotwire";
import { redisStore } from "spotwire/redis";
import { answerParent } from "../chaos/child.js";
import { proxiedHost } from "../chaos/proxied-host.js";

const Roll = contract("roll", { name: request<void, string>() });

const hosts = new Map<string, Host>();
/** The names of each host's peers, by its events. Snapshots cost too much to poll. */
const links = new Map<string, Set<string>>();
const starts: Promise<void>[] = [];

const nameOf = (rid: string): string => rid.split("-")[0]!;
const peersOf = (host: Host): string[] => host.snapshot().meshes[0]!.peers.map(({ rid }) => rid);

const api = {
  /** Begins to start a host, and gives its port once that is bound. */
  listen(name: string, doorPort: number, url: string): Promise<number> {
    const { host, port } = proxiedHost(name, doorPort, {
      store: redisStore(url),
      logLevel: "error",
      meshes: [{ name: "world", role: "server", nodeServices: [serveNode(Roll, { name: () => name })] }],
    });
    hosts.set(name, host);
    const peers = new Set<string>();
    links.set(name, peers);
    host.events.subscribe((event) => {
      if (event.type === "peerReady") peers.add(nameOf(event.rid));
      if (event.type === "peerLost") peers.delete(nameOf(event.rid));
    });
    starts.push(host.start());
    return port;
  },

  started: async (): Promise<void> => void (await Promise.all(starts)),

  /** For each host, the names of those that it has a link to. */
  links: (): [string, string[]][] => [...links].map(([name, peers]) => [name, [...peers]]),

  /** Each host calls each of its peers. It gives how many answered as themselves. */
  async callAll(): Promise<number> {
    const calls = [...hosts.values()].flatMap((host) =>
      peersOf(host).map(async (rid) => (await host.node(Roll, "world", rid).name()) === nameOf(rid)),
    );
    return (await Promise.allSettled(calls)).filter((call) => call.status === "fulfilled" && call.value)
      .length;
  },
};

export type MeshProcess = typeof api;
answerParent(api);
