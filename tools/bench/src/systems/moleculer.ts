import { Server, type ListenOptions } from "node:net";
import Moleculer from "moleculer";
import type { Message } from "../message.js";
import { LOOPBACK, type Client, type Driver } from "./driver.js";

// The TCP transporter listens on every interface and has no setting for it. This process runs nothing
// else, so its listeners are held to loopback here.
const listen = Reflect.get(Server.prototype, "listen") as (
  options: ListenOptions,
  ready: () => void,
) => Server;
Reflect.set(Server.prototype, "listen", function (this: Server, options: ListenOptions, ready: () => void) {
  return listen.call(this, { ...options, host: LOOPBACK }, ready);
});

type Serializer = "JSON" | "CBOR";

function optionsOf(nodeID: string): Moleculer.BrokerOptions {
  let lastId = 0;
  return {
    nodeID,
    // The default builds a UUID for each call.
    uidGenerator: () => `${nodeID}-${++lastId}`,
    logger: false,
    metrics: false,
    tracing: false,
    validator: false,
    internalServices: false,
    internalMiddlewares: false,
  };
}

function createBroker(serializer: Serializer, nodeID: string, urls: string[]): Moleculer.ServiceBroker {
  return new Moleculer.ServiceBroker({
    ...optionsOf(nodeID),
    serializer,
    // Nodes meet at the first gossip, and one second is the shortest period.
    transporter: { type: "TCP", options: { udpDiscovery: false, port: 0, urls, gossipPeriod: 1 } },
  });
}

export const moleculer = (serializer: Serializer): Driver<string> => ({
  async serve({ request, send }) {
    const broker = createBroker(serializer, "server", []);
    broker.createService({
      name: "bench",
      actions: { request: (ctx: Moleculer.Context<Message>) => request(ctx.params) },
      events: { "bench.send": (ctx: Moleculer.Context<Message>) => send(ctx.params) },
    });
    await broker.start();
    return `${LOOPBACK}:${broker.getLocalNodeInfo().port}/server`;
  },

  async connect(url) {
    const broker = createBroker(serializer, "client", [url]);
    await broker.start();
    await broker.waitForServices("bench", 0, 20);
    return {
      request: (message) => broker.call("bench.request", message),
      send: (message) => broker.emit("bench.send", message),
    };
  },
});

/** A call to the broker's own service. The handler gets the caller's very object, with no queue between them. */
export async function localAction(): Promise<Client> {
  const broker = new Moleculer.ServiceBroker(optionsOf("local"));
  broker.createService({
    name: "bench",
    actions: { request: (ctx: Moleculer.Context<Message>) => ctx.params },
  });
  await broker.start();
  return { request: (message) => broker.call("bench.request", message) };
}
