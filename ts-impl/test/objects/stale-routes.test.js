import { expect } from "chai";
import { contract, defineInstanceSpot, oneWay } from "spotwire";
import { testCluster } from "spotwire/testing";

const Order = contract("order", { note: oneWay() });
/** A link and a route that outlast a lease. */
const timeouts = { deadMs: 120_000, routeCacheMs: 120_000 };

/** The order in which a caller's sends run, when its route leads to a host that is about to find its object lost. */
async function heardWith(seed) {
  const heard = [];
  const order = defineInstanceSpot(Order, {
    relocation: "recreate",
    handlers: { note: (ctx, number) => void heard.push(number) },
  });
  const server = { timeouts, meshes: [{ name: "world", role: "server", spots: [order] }] };
  const caller = { timeouts, meshes: [{ name: "world", role: "client" }] };
  const cluster = await testCluster({ seed, hosts: { a: server, caller } });
  const { clock, network, random } = cluster;
  const note = (host, number) => host.instance(Order, "42").note(number);
  await clock.until(note(cluster.hosts.caller, 0));
  const b = await cluster.add("b", server);
  const resume = cluster.stall("a");
  await clock.advance(20_000);
  await clock.until(note(b, 1));

  network.delay = () => 5 + 20 * random.fraction();
  resume();
  for (let at = 2; at < 400; at += 4) clock.after(at, () => note(cluster.hosts.caller, at).catch(() => {}));
  await clock.advance(3_000);
  await cluster.close();
  return heard;
}

describe("a caller with a stale route", () => {
  // Chaos found it, with the seed 15.
  it("keeps its order while the old host looks up where to forward its calls", async () => {
    for (let seed = 1; seed <= 12; seed++) {
      const heard = await heardWith(seed);
      expect(heard.length).to.be.above(20);
      expect(heard, `seed ${seed}`).to.deep.equal(heard.toSorted((left, right) => left - right));
    }
  });
});
