import { Server, type ListenOptions } from "node:net";
import Moleculer from "moleculer";
import type { Message } from "../message.js";
import { LOOPBACK, type Driver } from "./driver.js";

// The TCP transporter listens on every interface and has no setting for it. This process runs nothing
// else, so its listeners are held to loopback here.
const listen = Reflect.get(Server.prototype, "listen") as (
  options: ListenOptions,
  ready: () => void,
) => Server;
Reflect.set(Server.prototype, "listen", function (this: Server, options: ListenOptions, ready: () => void) {
  return listen.call(this, { ...options, host: LOOPBACK }, ready);
});

function createBroker(nodeID: string, urls: string[]): Moleculer.ServiceBroker {
  return new Moleculer.ServiceBroker({
    nodeID,
    // Nodes meet at the first gossip, and one second is the shortest period.
    transporter: { type: "TCP", options: { udpDiscovery: false, port: 0, urls, gossipPeriod: 1 } },
    logger: false,
    metrics: false,
    tracing: false,
    validator: false,
    internalServices: false,
    internalMiddlewares: false,
  });
}

export const moleculer: Driver<string> = {
  async serve({ request, send }) {
    const broker = createBroker("server", []);
    broker.createService({
      name: "bench",
      actions: { request: (ctx: Moleculer.Context<Message>) => request(ctx.params) },
      events: { "bench.send": (ctx: Moleculer.Context<Message>) => send(ctx.params) },
    });
    await broker.start();
    return `${LOOPBACK}:${broker.getLocalNodeInfo().port}/server`;
  },

  async connect(url) {
    const broker = createBroker("client", [url]);
    await broker.start();
    await broker.waitForServices("bench", 0, 20);
    return {
      request: (message) => broker.call("bench.request", message),
      send: (message) => broker.emit("bench.send", message),
    };
  },
};
