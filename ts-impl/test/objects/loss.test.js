import { expect } from "chai";
import { contract, defineActor, local, request } from "spotwire";
import { testCluster } from "spotwire/testing";

const Player = contract("player", { ping: request() });
/** Long enough for a lease to run out, and for its ids to be swept. */
const SWEPT_MS = 45_000;

/** Host a, which gets every new Actor, and host b. `hooks` has each hook's run on a. */
async function start(activating = () => {}) {
  const hooks = [];
  const server = (heard, placementWeight) => {
    const player = defineActor(Player, {
      relocation: "recreate",
      local: local(),
      activate: async () => (heard.push("activate"), await activating(), "resource"),
      deactivate: (ctx, reason) => void heard.push(`release ${ctx.local}: ${reason}`),
      handlers: { ping() {} },
    });
    return { meshes: [{ name: "world", role: "server", actors: [player], placementWeight }] };
  };
  const cluster = await testCluster({ hosts: { a: server(hooks, 100), b: server([], 0) } });
  await cluster.clock.advance(1_000);
  return { cluster, hooks, ...cluster.hosts };
}

async function stallUntilSwept(cluster) {
  const resume = cluster.stall("a");
  await cluster.clock.advance(SWEPT_MS);
  resume();
  await cluster.clock.advance(SWEPT_MS);
}

describe("an object that is lost", () => {
  // Chaos found it, with the seed 5.
  it("releases what it holds, if its lease lapsed just as it was to move", async () => {
    const { cluster, hooks, a, b } = await start();
    await cluster.clock.until(a.actors.getOrCreate(Player, "p"));
    b.mesh("world").setPlacementWeight(100);
    await cluster.clock.advance(1_000);
    // The offer takes long enough to stall its sender before the answer.
    cluster.network.delay = () => 100;
    void a.relocate();
    await cluster.clock.advance(350);
    await stallUntilSwept(cluster);
    expect(hooks).to.deep.equal(["activate", "release resource: lost"]);
    await cluster.close();
  });

  it("releases what it holds, if it was lost while it was activated", async () => {
    let finish;
    const { cluster, hooks, a } = await start(() => new Promise((resolve) => (finish = resolve)));
    a.actors.getOrCreate(Player, "p").catch(() => {});
    await cluster.clock.advance(1_000);
    await stallUntilSwept(cluster);
    expect(hooks).to.deep.equal(["activate"]);
    finish();
    await cluster.clock.advance(1_000);
    expect(hooks).to.deep.equal(["activate", "release resource: lost"]);
    await cluster.close();
  });
});
