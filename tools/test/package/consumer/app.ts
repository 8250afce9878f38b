// A user's program. It is compiled and run both as an ES module and as CommonJS, so it has no top-level await.
import { createHost, generateTrustProfile, serve, serveSessions } from "spotwire";
import { connect } from "spotwire/client";
import { redisStore } from "spotwire/redis";
import { testCluster } from "spotwire/testing";
import { Auction } from "./generated/auction.js";

const service = serve(Auction, { placeBid: (ctx, { amount }) => ({ high: amount + 1n }) });

async function main(): Promise<void> {
  const trust = generateTrustProfile("prod");
  const server = createHost({ logLevel: "warn", servers: [{ service, trust }] });
  await server.start();
  const door = serveSessions(Auction, {
    authenticate: (ctx, token) => token,
    handlers: { placeBid: (ctx, bid) => ctx.channel(Auction).placeBid(bid) },
  });
  const gateway = createHost({
    logLevel: "warn",
    clients: [{ contract: Auction, servers: [server.endpointOf(Auction)], trust }],
    gateways: [{ service: door }],
  });
  await gateway.start();
  const client = connect({ url: gateway.endpointOf(Auction), contract: Auction, token: "ada" });
  const overSockets = await client.call.placeBid({ bidder: "ada", amount: 1n });
  client.close();
  await gateway.shutdown();
  await server.shutdown();

  const cluster = await testCluster({ hosts: { a: { meshes: [{ name: "world", channels: [service] }] } } });
  const inMemory = await cluster.hosts.a.channel(Auction).placeBid({ bidder: "ada", amount: 2n });
  await cluster.close();
  console.log(overSockets.high, inMemory.high);
}
void main();

/** Never called. Each of these would compile if its entry point's types had decayed to `any`. */
export function mistakes(): void {
  // @ts-expect-error a mesh has a name
  createHost({ meshes: [{}] });
  // @ts-expect-error a URL is a string
  redisStore(6379);
  // @ts-expect-error `hosts` is required
  void testCluster({});
  // @ts-expect-error an amount is a bigint
  void connect({ url: "", contract: Auction }).call.placeBid({ bidder: "ada", amount: "1" });
}
