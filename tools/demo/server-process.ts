// One server of the demo, in a process of its own. It does what its parent says, and ends with it.
import { once } from "node:events";
import { redisStore } from "spotwire/redis";
import { auctionServer } from "./auction-house.js";

/** They come by message, since a URL with a password must not show in the list of processes. */
export interface ServerOrders {
  readonly name: string;
  readonly weight: number;
  readonly url: string;
  readonly namespace: string;
}

async function main(): Promise<void> {
  const [{ name, weight, url, namespace }] = (await once(process, "message")) as [ServerOrders];
  const host = auctionServer(name, weight, redisStore(url, { namespace }));
  process.once("disconnect", () => void host.shutdown());
  process.once("message", (how: "drain" | "shutdown") => void host[how]().then(() => process.disconnect()));
  await host.start();
  process.send?.("started");
}

void main();
