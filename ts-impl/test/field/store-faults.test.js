import { expect } from "chai";
import { SpotwireError } from "spotwire";
import { command, startReplicaOf } from "../store/topologies.js";
import { afterTest, Echo, failureOf, range, serveEcho, until } from "../support/hosts.js";
import { collect, inOrder, order } from "../support/objects.js";
import { Counter } from "./counter.js";
import { keyOf, SHORT_LEASE, Site } from "./site.js";

/** Calls, and tries to create, the same Counters from two servers and a client, before and after a fault. */
async function underLoad(site, fault) {
  const hosts = [await site.server(), await site.server(), await site.client()];
  const ids = range(6).map(String);
  for (const id of ids) await hosts[2].actors.create(Counter, id);
  const counts = ids.map(() => []);
  let running = true;
  afterTest(() => (running = false));
  const loop = async (host, id) => {
    try {
      await host.actors.getOrCreate(Counter, id, undefined, { timeoutMs: 1000 });
      counts[id].push(await host.actor(Counter, id).add());
    } catch (error) {
      expect(error).to.be.instanceOf(SpotwireError);
      expect(error.code).to.be.oneOf(["Unavailable", "DeadlineExceeded"]);
    }
  };
  const loops = hosts.flatMap((host) =>
    ids.map(async (id) => {
      while (running) await loop(host, id).then(() => new Promise(setImmediate));
    }),
  );
  const progress = (marks = counts.map(({ length }) => length)) =>
    until(() => counts.every(({ length }, id) => length > marks[id] + 10));
  await progress();
  await fault();
  await until(() => hosts[2].actors.getOrCreate(Counter, "new").catch(() => false));
  await progress();
  running = false;
  await Promise.all(loops);

  // A second owner would have run a second factory, and counted from 1 again.
  expect(site.births).to.have.members([...ids, "new"]);
  for (const seen of counts) expect(new Set(seen).size).to.equal(seen.length);
  expect(await collect(hosts[0].actors.list(Counter))).to.have.length(ids.length + 1);
}

describe("hosts whose Redis fails", () => {
  it("makes one object, which is reachable, when a claim commits and its reply is lost", async () => {
    const site = await Site.start();
    const { store, pairs } = await site.detour();
    await site.server({}, { store });
    const client = await site.client();
    const lostReplies = [];
    for (const { near, far, cut } of pairs) {
      near.on("data", (bytes) => {
        if (!bytes.includes("object:actor:ann")) return;
        far.unpipe(near).once("data", (reply) => (lostReplies.push(String(reply)), cut()));
        far.resume();
      });
    }
    expect(await client.actors.getOrCreate(Counter, "ann")).to.include({ created: true });
    expect(lostReplies.join()).to.include("claimed");
    expect(await client.actor(Counter, "ann").add()).to.equal(1);
    expect(site.births).to.deep.equal(["ann"]);
  });

  it("does not promise that a create has not run, when its claim may still land", async () => {
    const site = await Site.start({ ...SHORT_LEASE, leaseMs: 1500 });
    const { store, pairs } = await site.detour();
    await site.server({}, { store, timeouts: { ...site.config.timeouts, sendMs: 50, storeMs: 20_000 } });
    const client = await site.client();
    for (const { near } of pairs) near.pause();
    const error = await failureOf(client.actors.create(Counter, "ann"));
    for (const { near } of pairs) near.resume();
    await until(() => client.actors.find(Counter, "ann"));
    expect(error).to.include({ code: "Unavailable", notRun: false });
  });

  it("gives no id two owners when Redis restarts empty under load", async () => {
    const site = await Site.start(SHORT_LEASE);
    await underLoad(site, () => site.redis.restart());
    expect(await site.command("HLEN", keyOf("descriptors"))).to.equal(3);
  });

  it("finds the new primary, and settles every call, when the old one is demoted with its connections open", async () => {
    const site = await Site.start(SHORT_LEASE);
    const replica = await startReplicaOf(site.redis);
    afterTest(() => replica.close());
    let primary = site.redis;
    site.config.store = (await site.detour(() => primary.port)).store;
    await underLoad(site, async () => {
      await command(replica, "REPLICAOF", "NO", "ONE");
      await site.command("REPLICAOF", replica.host, replica.port);
      primary = replica;
    });
    expect(await command(replica, "EXISTS", keyOf("object:actor:new"))).to.equal(1);
  });

  for (const [down, fail] of [
    ["dead", (redis) => redis.stop()],
    ["frozen", (redis) => redis.pause()],
  ]) {
    it(`fails what needs a ${down} Redis with Unavailable by its deadline, and carries on with the rest`, async () => {
      // The store's own timeout is beyond the test's, so only a call's deadline can end it.
      const site = await Site.start({ leaseMs: 600_000, storeMs: 120_000 });
      await site.server({ spots: [order()], channels: [serveEcho()] });
      const client = await site.client(
        { channels: [Echo] },
        { timeouts: { ...site.config.timeouts, sendMs: 500 } },
      );
      await client.actors.create(Counter, "ann");
      await fail(site.redis);

      const options = { timeoutMs: 200 };
      const calls = [
        client.actors.create(Counter, "bob", undefined, options),
        client.actors.find(Counter, "ann", options),
        client.actors.destroy(Counter, "ann", options),
        collect(client.actors.list(Counter, options)),
        client.actor(Counter, "bob").add(),
        client.actor(Counter, "bob").spin({ ms: 0 }),
        inOrder(client, "7", () => {}),
      ];
      for (const error of await Promise.all(calls.map(failureOf)))
        expect(error).to.include({ code: "Unavailable", notRun: true });
      expect(await client.channel(Echo).echo("hi")).to.equal("hi");
      expect(await client.actor(Counter, "ann").add()).to.equal(1);
      await client.shutdown({ timeoutMs: 0 });
      expect(client.state).to.equal("Stopped");
    });
  }

  it("stops objects but not channels once Redis has been down for a lease, and resumes them with their state", async () => {
    const site = await Site.start({ ...SHORT_LEASE, leaseMs: 1500, sendMs: 500 });
    const server = await site.server({ channels: [serveEcho()] });
    const client = await site.client({ channels: [Echo] });
    await client.actors.create(Counter, "ann");
    const { add } = client.actor(Counter, "ann");
    await add();
    site.redis.pause();
    await until(() => !server.snapshot().leaseHeld);
    expect(await failureOf(add())).to.include({ code: "Unavailable", notRun: true });
    expect(await client.channel(Echo).echo("hi")).to.equal("hi");
    site.redis.resume();
    expect(await until(() => add().catch(() => false))).to.equal(2);
  });
});
