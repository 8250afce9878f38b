import { once } from "node:events";
import { connect as connectTcp } from "node:net";
import { contract, defineActor, oneWay, relay, request, serveSessions } from "spotwire";
import { connect } from "spotwire/client";
import { packetOf, reasonOf } from "#runtime/client/packets.js";
import { TcpConnection } from "#runtime/sessions/sockets/tcp-connection.js";
import { Packet } from "#runtime/wire/generated/session.js";
import { afterTest, makeHost, until } from "./hosts.js";
import { basics, Cluster, Player, room, script } from "./objects.js";

/** `run` and `post` go on to the Actor; `local` and `note` run a script at the gateway. */
export const Door = contract("door", {
  run: request(),
  post: oneWay(),
  local: request(),
  note: oneWay(),
  echo: request(),
});
export const News = contract("news", { news: oneWay(), tick: oneWay() });

export function door(options) {
  const { run } = basics.handlers;
  return serveSessions(Door, {
    authenticate: (ctx, token) => token,
    ...options,
    handlers: {
      run: relay,
      post: relay,
      local: run,
      note: run,
      echo: (ctx, value) => value,
      ...options?.handlers,
    },
  });
}

const LISTEN = ["ws://127.0.0.1:0", "tcp://127.0.0.1:0"];

/** A host with a gateway and no mesh. */
export async function startGateway(options, gateway, config) {
  const host = makeHost({ gateways: [{ service: door(options), listen: LISTEN, ...gateway }], ...config });
  await host.start();
  return host;
}

export const gatewayOf = (host) => host.snapshot().gateways[0];

/** A client, with its pushes in `news` and its statuses in `statuses`. */
export function clientOf(where, token = "ann", options) {
  const [news, statuses] = [[], []];
  const client = connect({
    url: where.snapshot ? where.endpointOf(Door) : where,
    contract: Door,
    pushes: News,
    on: { news: (value) => news.push(value), tick: (value) => news.push(value) },
    token,
    onStatus: (status) => statuses.push(status),
    ...options,
    timeouts: { sendMs: 20_000, redialMinMs: 5, redialMaxMs: 50, ...options?.timeouts },
  });
  afterTest(() => client.close());
  return Object.assign(client, {
    news,
    statuses,
    atGateway: (action, options) => client.call.local(script(action), options),
    atActor: (action, options) => client.call.run(script(action), options),
  });
}

export async function openClient(...args) {
  const client = clientOf(...args);
  await client.opened;
  return client;
}

/** A TCP client that does only what the test says. */
export async function rawClient(host, token) {
  const { hostname, port } = new URL(gatewayOf(host).urls[1]);
  const socket = connectTcp(port, hostname);
  afterTest(() => socket.destroy());
  const raw = { socket, packets: [], ended: false };
  const connection = new TcpConnection(socket, Infinity, {
    packet: (bytes) => raw.packets.push(Packet.decode(bytes).body),
    closed: () => (raw.ended = true),
  });
  raw.sendBytes = (bytes) => connection.send(bytes);
  raw.send = (type, value) => connection.send(packetOf({ type, value }));
  raw.call = (callId, packet, value, more) =>
    raw.send("ClientCall", {
      callId,
      packet,
      format: 1,
      payload: Buffer.from(JSON.stringify(value)),
      ...more,
    });
  raw.all = (kind) => raw.packets.filter(({ type }) => type === kind).map(({ value }) => value);
  raw.next = (kind) => until(() => raw.all(kind)[0]);
  raw.closeReason = async () => reasonOf((await raw.next("Close")).reason);
  await once(socket, "connect");
  if (token === undefined) return raw;
  raw.send("Login", { version: 1, token });
  await raw.next("Welcome");
  return raw;
}

/** Each login is bound to the Player that has its token as its id. */
export async function bindToPlayer(ctx) {
  await ctx.actors.getOrCreate(Player, ctx.session.identity);
  await ctx.session.bind(Player, ctx.session.identity);
}

/** Servers whose Players note their session hooks in `heard`, and gateways that are object clients. */
export class World extends Cluster {
  heard = [];

  constructor(session, config) {
    super(config);
    const note = (hook) => (ctx, detail) =>
      void this.heard.push([ctx.id, hook, detail?.reason].filter(Boolean).join(" "));
    const hooks = ["connected", "disconnected", "reconnected", "expired"].map((hook) => [hook, note(hook)]);
    this.player = defineActor(Player, { ...basics, session: { ...Object.fromEntries(hooks), ...session } });
  }

  server(mesh, config) {
    return super.server({ actors: [this.player], spots: [room()], ...mesh }, config);
  }

  gateway(options, gateway, config) {
    const service = door({ connected: bindToPlayer, ...options });
    return this.client({}, { gateways: [{ service, listen: LISTEN, ...gateway }], ...config });
  }

  hears(line) {
    return until(() => this.heard.includes(line));
  }
}

export async function startWorld(session, config) {
  const world = new World(session, config);
  return { world, server: await world.server(), gateway: await world.gateway() };
}
