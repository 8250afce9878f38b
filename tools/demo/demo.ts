import { createHost, isRefusal, type Host } from "spotwire";
import { quickConformance } from "../../conformance/runner/index.js";
import { Appraiser, Auction, Bidder, Gavel, Ledger } from "./auction-house.js";
import { acrossProcesses, inThisProcess, type Server } from "./servers.js";

const heading = (text: string): void => console.log(`\n${text}`);
const line = (text: string): void => console.log(`  ${text}`);

async function showChannel(client: Host): Promise<void> {
  heading("A channel shares calls among its servers by weight");
  const calls = Array.from({ length: 400 }, () => client.channel(Appraiser).appraise({ item: "vase" }));
  const names = (await Promise.all(calls)).map(({ by }) => by);
  for (const name of [...new Set(names)].sort())
    line(`${name} answered ${names.filter((by) => by === name).length} of 400`);
}

async function tryBid(client: Host, amount: number): Promise<void> {
  try {
    const { high } = await client.spot(Auction, "lot-7").bid({ bidder: "cy", amount });
    line(`cy bids ${amount}: the high bid is ${high}`);
  } catch (error) {
    if (!isRefusal(error, Auction.methods.bid)) throw error;
    line(`cy bids ${amount}: refused (${error.message}), the high bid is ${error.detail.high}`);
  }
}

async function showObjects(client: Host): Promise<void> {
  heading("Actors bid in a Spot, each called by its id wherever it lives");
  await client.spots.getOrCreate(Auction, "lot-7", { reserve: 10 });
  for (const [id, amount] of [
    ["ann", 20],
    ["bob", 35],
    ["ann", 50],
  ] as const) {
    await client.actors.getOrCreate(Bidder, id);
    const { bids, on } = await client.actor(Bidder, id).raise({ lot: "lot-7", amount });
    line(`${id}, on ${on}, bids ${amount} (bid number ${bids})`);
  }
  await tryBid(client, 40);
  const { high, leader, on } = await client.spot(Auction, "lot-7").standing();
  line(`lot-7, on ${on}: ${leader} leads with ${high}`);

  heading("An Instance Spot comes up with its first call, and multicast reaches every Spot that listens");
  const { entries } = await client.instance(Ledger, "today").record({ amount: high });
  line(`the ledger "today" has ${entries} entry`);
  await client.multicast(Gavel, "hall.1").fall({ reason: "sold" });
  await tryBid(client, 99);
}

async function showConformance(): Promise<void> {
  heading("A short conformance check (`spotwire conformance` runs every case)");
  const profiles = Object.entries(await quickConformance());
  for (const [profile, { passed, failed }] of profiles)
    line(`${profile.padEnd(10)}${passed} passed, ${failed} failed`);
  if (profiles.some(([, { failed }]) => failed > 0)) throw new Error("a conformance case failed");
}

export async function runDemo(redisUrl: string | undefined): Promise<void> {
  const stage = redisUrl === undefined ? inThisProcess() : await acrossProcesses(redisUrl);
  const client = createHost({
    store: stage.store,
    logLevel: "warn",
    meshes: [{ name: "house", role: "client", channels: [Appraiser, Gavel] }],
  });
  const servers: Server[] = [];
  try {
    console.log(`Two servers, ${stage.description}, and a client that finds them`);
    for (const [name, weight] of [
      ["north", 300],
      ["south", 100],
    ] as const) {
      const server = await stage.start(name, weight);
      servers.push(server);
      line(`${name}: ${server.description}, weight ${weight}`);
    }
    await client.start();
    await showChannel(client);
    await showObjects(client);
  } finally {
    await client.shutdown();
    await Promise.all(servers.map((server) => server.stop()));
    await stage.clear?.();
  }
  await showConformance();
}
