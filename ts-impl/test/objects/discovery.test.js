import { expect } from "chai";
import { ConfigError, generateTrustProfile, memoryStore } from "spotwire";
import { createHostOn } from "#runtime/host/create-host.js";
import { systemPlatform } from "#runtime/host/platform.js";
import {
  Echo,
  endpointOf,
  eventsOf,
  failureOf,
  makeHost,
  peersOf,
  range,
  ridOf,
  serveEcho,
  startHost,
  until,
} from "../support/hosts.js";
import { Cluster, inPlayer, Player, player, tapped } from "../support/objects.js";

const UUID = "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}";
const intentsOf = (host) => host.snapshot().meshes[0].intents;
const prefixOf = ({ rid }) => rid.split("-")[0];

/** A host whose nth UUID is the given one. The first is its RID's, then come its lease's and its Entry Spot's. */
function hostWithUuid(store, nth, uuid) {
  const platform = systemPlatform();
  const draw = platform.random.uuid.bind(platform.random);
  const drawn = [];
  platform.random.uuid = () => drawn[drawn.push(drawn.length === nth ? uuid : draw()) - 1];
  const config = { store, meshes: [{ name: "world", role: "server" }] };
  return Object.assign(
    makeHost(config, (all) => createHostOn(platform, all)),
    { drawn },
  );
}

describe("discovery", () => {
  it("gives each run a new RID and Entry Spot id, with one prefix, and tells its peers both", async () => {
    const cluster = new Cluster();
    const runs = [await cluster.server({ ridPrefix: "eu.1" }), await cluster.server({ ridPrefix: "eu.1" })];
    const nodes = runs.map((host) => host.snapshot().meshes[0]);
    for (const { rid, entrySpotId } of nodes) {
      expect(rid).to.match(new RegExp(`^eu\\.1-${UUID}$`));
      expect(entrySpotId).to.match(new RegExp(`^eu\\.1-entry-${UUID}$`));
    }
    const uuids = nodes.flatMap(({ rid, entrySpotId }) => [rid.slice(-36), entrySpotId.slice(-36)]);
    expect(new Set(uuids).size).to.equal(4);
    expect(peersOf(runs[0])[0]).to.include({ rid: nodes[1].rid, entrySpotId: nodes[1].entrySpotId });
  });

  it("lets only the smaller RID of each pair dial, whichever starts first", async () => {
    const cluster = new Cluster();
    for (const ridPrefix of ["b", "c", "a"]) await cluster.add({ ridPrefix });
    const [b, c, a] = cluster.hosts;
    expect([a, b, c].map((host) => intentsOf(host).map(prefixOf).sort())).to.deep.equal([
      ["b", "c"],
      ["c"],
      [],
    ]);
    expect(peersOf(b).map((peer) => `${prefixOf(peer)} ${peer.direction}`)).to.have.members([
      "a inbound",
      "c outbound",
    ]);
  });

  it("links two object clients only if one serves a channel, even at weight 0", async () => {
    const cluster = new Cluster();
    const a = await cluster.client({ ridPrefix: "a", channels: [Echo] });
    const b = await cluster.client({ ridPrefix: "b", channels: [Echo] });
    await cluster.client({ ridPrefix: "c", channels: [serveEcho({}, { weight: 0 })] });
    // Whoever has read c's descriptor has read the earlier ones too.
    await until(() => [a, b].every((host) => peersOf(host).length > 0));
    for (const host of [a, b]) {
      expect(intentsOf(host).map(prefixOf)).to.deep.equal(["c"]);
      expect(peersOf(host).map(prefixOf)).to.deep.equal(["c"]);
    }
  });

  it("stops dialing a node that has shut down", async () => {
    const cluster = new Cluster();
    const a = await cluster.add({ ridPrefix: "a" }, { timeouts: { renewMs: 50 } });
    await (await cluster.add({ ridPrefix: "b" })).shutdown();
    await until(() => intentsOf(a).length + peersOf(a).length === 0);
  });

  for (const [dead, successor] of [
    ["z", "y"],
    ["z", "a"],
    ["a", "z"],
  ]) {
    it(`links m to ${successor}, restarted on the port of ${dead} while that descriptor lingers`, async () => {
      const cluster = new Cluster();
      let crashed = false;
      const store = tapped(cluster.config.store, (name, run) =>
        crashed && name !== "close" ? Promise.reject(new Error("crashed")) : run(),
      );
      const client = await cluster.client({ ridPrefix: "m" }, { timeouts: { renewMs: 20 } });
      const first = await cluster.server({ ridPrefix: dead }, { store });
      const { rid } = await client.actors.create(Player, "old");
      const listen = endpointOf(first);
      crashed = true;
      await first.shutdown({ timeoutMs: 0 });

      const second = await cluster.server({ ridPrefix: successor, listen });
      expect(await client.actors.create(Player, "new")).to.include({ rid: ridOf(second) });
      expect(await client.actors.find(Player, "old")).to.include({ rid });
      expect(await inPlayer(client, "new", (ctx) => ctx.id)).to.equal("new");
      expect(eventsOf(client, "peerReady").map(prefixOf)).to.deep.equal([dead, successor]);
    });
  }

  for (const [what, nth] of [
    ["RID", 0],
    ["Entry Spot id", 2],
  ]) {
    it(`fails at once, with no second try, when a live host has its ${what}`, async () => {
      const store = memoryStore();
      const uuid = "00000000-0000-4000-8000-000000000000";
      const [first, second] = range(2).map(() => hostWithUuid(store, nth, uuid));
      await first.start();
      const error = await failureOf(second.start());
      expect(error).to.be.instanceOf(ConfigError);
      expect(error.message).to.match(new RegExp(`another live host has the ${what} \\S+${uuid}`));
      expect(second.drawn).to.have.length(Math.max(nth + 1, 2));
      expect(second.state).to.equal("Stopped");
      const later = await startHost({}, { store });
      await until(() => peersOf(later).some(({ rid }) => rid === ridOf(first)));
    });
  }

  it("links nodes whose own keys are on each other's lists, with no key given for a peer", async () => {
    const keys = range(2).map(() => generateTrustProfile("prod"));
    const allow = keys.map(({ publicKey }) => publicKey);
    const cluster = new Cluster();
    await cluster.server({ trust: { ...keys[0], allow } });
    const client = await cluster.client({ trust: { ...keys[1], allow } });
    await client.actors.create(Player, "ann");
    expect(await inPlayer(client, "ann", (ctx) => ctx.id)).to.equal("ann");
  });

  for (const [what, trust, cause] of [
    ["no profile", undefined, "different names"],
    ["another profile", generateTrustProfile("test"), "different names"],
    ["a key that is not allowed", generateTrustProfile("prod"), "trust.allow"],
  ]) {
    it(`does not dial a node with ${what}, and says why once`, async () => {
      const store = memoryStore();
      const other = await startHost({ ridPrefix: "b", trust }, { store });
      let readings = 0;
      const counted = tapped(store, (name, run) => ((readings += name === "directory"), run()));
      const host = await startHost(
        { ridPrefix: "a", trust: generateTrustProfile("prod") },
        { store: counted, timeouts: { renewMs: 10 } },
      );
      await until(() => readings > 3);
      const failures = eventsOf(host, "linkFailed");
      expect(failures).to.have.length(1);
      expect(failures[0]).to.include({ rid: ridOf(other), reason: "TrustMismatch" });
      expect(failures[0].message).to.include(cause);
      expect([...intentsOf(host), ...peersOf(other)]).to.deep.equal([]);
    });
  }

  it("keeps meshes apart, places by the `mesh` option, and has one space of ids for all", async () => {
    const store = memoryStore();
    const serverIn = (name) => startHost({ name, role: "server", actors: [player()] }, { store });
    const [east, west] = [await serverIn("east"), await serverIn("west")];
    const client = makeHost({ store, meshes: ["east", "west"].map((name) => ({ name, role: "client" })) });
    await client.start();
    for (const n of range(6)) {
      const mesh = n < 3 ? "east" : "west";
      expect(await client.actors.create(Player, `p${n}`, undefined, { mesh })).to.include({ mesh });
      expect(await inPlayer(client, `p${n}`, (ctx) => ctx.ref.mesh)).to.equal(mesh);
    }
    const again = await client.actors.getOrCreate(Player, "p0", undefined, { mesh: "west" });
    expect([again.created, again.ref.mesh]).to.deep.equal([false, "east"]);
    expect(await failureOf(client.actors.create(Player, "q", undefined, { mesh: "north" }))).to.include({
      code: "NotConfigured",
    });
    expect(await failureOf(inPlayer(west, "p0", () => {}))).to.include({ code: "Unavailable", notRun: true });
    expect([east, west].map((host) => peersOf(host).length)).to.deep.equal([1, 1]);
  });
});
