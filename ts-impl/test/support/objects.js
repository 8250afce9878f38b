import {
  contract,
  defineActor,
  defineInstanceSpot,
  defineSpot,
  memoryStore,
  oneWay,
  request,
  state,
} from "spotwire";
import { peersOf, range, ridOf, startHost, until } from "./hosts.js";

/** `run` and `post` carry the key of a function of this process, so that a test can say what a handler does. */
const methods = { run: request(), post: oneWay() };
export const [Player, Room, Order] = ["player", "room", "order"].map((name) => contract(name, methods));

const scripts = new Map();

/** A payload for `run` or `post` that makes the handler call this function. */
export function script(action) {
  scripts.set(scripts.size, action);
  return scripts.size - 1;
}

const handlers = { run: (ctx, key) => scripts.get(key)(ctx), post: (ctx, key) => scripts.get(key)(ctx) };
export const basics = {
  relocation: "preserve",
  state: state({ version: 1 }),
  create: (ctx, args) => ({ args, log: [] }),
  handlers,
};

export const player = (options) => defineActor(Player, { ...basics, ...options });
export const room = (options) => defineSpot(Room, { ...basics, ...options });
export const order = (options) => defineInstanceSpot(Order, { ...basics, ...options });

export const inPlayer = (from, id, action, options) => from.actor(Player, id).run(script(action), options);
export const inRoom = (from, id, action, options) => from.spot(Room, id).run(script(action), options);
export const inOrder = (from, id, action, options) => from.instance(Order, id).run(script(action), options);

export const objectsOf = (host) => host.snapshot().meshes[0].objects;

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** Hosts on one store, each of which sees all the others serving. */
export class Cluster {
  hosts = [];

  constructor(config = {}) {
    this.config = { store: memoryStore(), ...config };
  }

  async add(mesh, config) {
    const host = await startHost(mesh, { ...this.config, ...config });
    const others = this.hosts.filter(
      (other) => other.state === "Serving" && !(mesh.role === "client" && other.role === "client"),
    );
    const sees = (a, b) => peersOf(a).some(({ rid, state }) => rid === ridOf(b) && state === "Serving");
    await until(() => others.every((other) => sees(other, host) && sees(host, other)));
    this.hosts.push(Object.assign(host, { role: mesh.role }));
    return host;
  }

  server(mesh, config) {
    return this.add({ role: "server", actors: [player()], spots: [room(), order()], ...mesh }, config);
  }

  client(mesh, config) {
    return this.add({ role: "client", ...mesh }, config);
  }
}

/** Some servers that are alike, and a client. */
export async function startCluster(count, mesh, config) {
  const cluster = new Cluster(config);
  const servers = [];
  for (const index of range(count)) servers[index] = await cluster.server(mesh);
  return { cluster, servers, server: servers[0], client: await cluster.client() };
}

/** A store whose operations a test can watch or disturb. `around(name, run, args)` stands in for each. */
export function tapped(store, around) {
  return {
    open(options) {
      const connection = store.open(options);
      const wrap = (name) =>
        name === "watch"
          ? connection.watch.bind(connection)
          : async (...args) => around(name, () => connection[name](...args), args);
      return new Proxy({}, { get: (target, name) => wrap(name) });
    },
  };
}
