import { expect } from "chai";
import { contract, defineEntrySpot, isRefusal, local, memoryStore, request } from "spotwire";
import { eventsOf, failureOf, latch, range, ridOf, startHost, until } from "../support/hosts.js";
import {
  Cluster,
  collect,
  inOrder,
  inPlayer,
  inRoom,
  objectsOf,
  order,
  Order,
  player,
  Player,
} from "../support/objects.js";
import { room, Room, script, startCluster, tapped } from "../support/objects.js";

describe("creating, finding and ending objects", () => {
  it("creates an Actor with its arguments, and calls it by id from any host", async () => {
    const { servers, client } = await startCluster(2);
    const ref = await client.actors.create(Player, "ann", { level: 3 });
    expect(ref).to.include({ id: "ann", type: "player", mesh: "world" }).and.be.frozen;
    expect(servers.map(ridOf)).to.include(ref.rid);
    for (const host of [client, ...servers]) {
      expect(await inPlayer(host, "ann", (ctx) => [ctx.state.args, ctx.ref])).to.deep.equal([
        { level: 3 },
        ref,
      ]);
    }
    expect(await failureOf(client.actors.create(Player, "ann"))).to.include({ code: "AlreadyExists" });
    expect(await client.actors.getOrCreate(Player, "ann", { level: 9 })).to.deep.equal({
      ref,
      created: false,
    });
  });

  it("takes any id within the limit, and keeps the ids of Spots and Actors apart", async () => {
    const { client } = await startCluster(2);
    for (const id of ["{a}:b", "a\0b", "日本語", "é".repeat(127), "__proto__", "\ufeff"]) {
      await Promise.all([
        client.actors.create(Player, id, "actor"),
        client.spots.getOrCreate(Room, id, "spot"),
      ]);
      expect(await inPlayer(client, id, (ctx) => [ctx.id, ctx.state.args])).to.deep.equal([id, "actor"]);
      expect(await inRoom(client, id, (ctx) => ctx.state.args)).to.equal("spot");
    }
    for (const id of ["", "é".repeat(128), "\ud800", 7]) {
      expect(await failureOf(client.actors.create(Player, id))).to.include({ code: "InvalidOperation" });
      expect(await failureOf(inPlayer(client, id, () => {}))).to.include({ code: "InvalidOperation" });
    }
  });

  it("runs one factory when 100 creates of one id race across hosts", async () => {
    let runs = 0;
    const { servers, client } = await startCluster(3, { actors: [player({ create: async () => runs++ })] });
    const hosts = [...servers, client];
    const results = await Promise.all(
      range(100).map((index) => hosts[index % 4].actors.getOrCreate(Player, "one")),
    );
    expect(runs).to.equal(1);
    expect(results.filter(({ created }) => created)).to.have.length(1);
    expect(new Set(results.map(({ ref }) => `${ref.rid} ${ref.generation}`)).size).to.equal(1);
  });

  it("runs no factory for a call, a find or a list", async () => {
    let runs = 0;
    const create = () => runs++;
    const { client } = await startCluster(1, { actors: [player({ create })], spots: [order({ create })] });
    expect(await failureOf(inPlayer(client, "x", () => {}))).to.include({ code: "NotFound", notRun: true });
    expect(await failureOf(client.spot(Order, "x").post(0))).to.include({ code: "NotFound" });
    expect(await client.spots.find(Order, "x")).to.equal(undefined);
    expect(await collect(client.actors.list(Player))).to.be.empty;
    expect(runs).to.equal(0);
  });

  it("lists every object of a type, over several pages", async () => {
    const { client } = await startCluster(2);
    const ids = range(1100).map((index) => `p${String(index).padStart(4, "0")}`);
    await Promise.all(ids.map((id) => client.actors.create(Player, id)));
    expect((await collect(client.actors.list(Player))).map(({ id }) => id)).to.deep.equal(ids);
    expect(await collect(client.spots.list(Room))).to.be.empty;
  });

  it("refuses the wrong type, and the wrong way of creating", async () => {
    const { client } = await startCluster(1);
    const { id } = await client.spots.create(Room);
    const codes = [
      client.spot(Order, id).run(0),
      client.spots.find(Order, id),
      client.spots.getOrCreate(Order, id),
      client.instance(Room, id).run(0),
      client.instance(Room, "new").run(0),
      client.spots.getOrCreate(Order, "new"),
    ].map(async (call) => (await failureOf(call)).code);
    expect(await Promise.all(codes)).to.deep.equal([...Array(5).fill("TypeMismatch"), "InvalidOperation"]);
  });

  it("lets the Entry Spot or the factory decline, and frees the id and its capacity", async () => {
    const entrySpot = defineEntrySpot(contract("lobby", { members: request() }), {
      admit: (ctx, { args }) => args === "banned" && ctx.reject("not you", { until: "never" }),
      handlers: { members: (ctx) => ctx.members },
    });
    const create = (ctx, args) =>
      args === "bad" ? ctx.reject("bad name") : args === "crash" ? JSON.parse("{") : {};
    const { server, client } = await startCluster(1, {
      entrySpot,
      actors: [player({ create })],
      capacity: { actors: 1 },
    });
    const declined = await failureOf(client.actors.create(Player, "ann", "banned"));
    expect(isRefusal(declined, Player.lifecycle) && declined.detail).to.deep.equal({ until: "never" });
    expect(await failureOf(client.actors.create(Player, "ann", "bad"))).to.include({
      code: "Rejected",
      message: "bad name",
    });
    expect(await failureOf(client.actors.create(Player, "ann", "crash"))).to.include({
      code: "InternalFailure",
    });
    await client.actors.create(Player, "ann", "fine");
    const { entrySpotId } = server.mesh("world");
    expect(await inPlayer(client, "ann", (ctx) => ctx.spotId)).to.equal(entrySpotId);
    expect(await client.spot(entrySpot.contract, entrySpotId).members()).to.deep.equal([
      { id: "ann", type: "player" },
    ]);
  });

  it("holds messages for an object that is being created, and runs them in order afterwards", async () => {
    const held = latch();
    const { server, client } = await startCluster(1, {
      actors: [player({ create: () => held.then(() => []) })],
    });
    const created = client.actors.create(Player, "ann");
    await until(() => objectsOf(server).actors.pending === 1);
    expect(await client.actors.find(Player, "ann")).to.equal(undefined);
    const calls = range(5).map((index) => inPlayer(client, "ann", (ctx) => ctx.state.push(index)));
    held.open();
    await created;
    expect(await Promise.all(calls)).to.deep.equal([1, 2, 3, 4, 5]);
  });

  it("destroys after the messages that it has, runs its hooks, and gives a new generation next time", async () => {
    const trace = [];
    const hooks = {
      local: local(),
      activate: () => "socket",
      deactivate: (ctx, reason) => trace.push(`${reason} ${ctx.local}`),
    };
    const { servers, client } = await startCluster(2, { actors: [player(hooks)] });
    const first = await client.actors.create(Player, "ann");
    void client.actor(Player, "ann").post(script(() => trace.push("message")));
    expect(await client.actors.destroy(Player, "ann")).to.equal(true);
    expect(trace).to.deep.equal(["message", "destroyed socket"]);
    expect(await client.actors.destroy(Player, "ann")).to.equal(false);
    expect(await failureOf(inPlayer(client, "ann", () => {}))).to.include({ code: "NotFound" });

    const second = await servers[0].actors.create(Player, "ann");
    expect(second.generation).not.to.equal(first.generation);
    expect(await client.actors.destroy(Player, first)).to.equal(false);
    expect(await inPlayer(client, "ann", (ctx) => ctx.ref)).to.deep.equal(second);
  });

  it("runs no further message once an object has destroyed itself", async () => {
    const { client } = await startCluster(1);
    await client.actors.create(Player, "ann");
    const [last, late] = [
      inPlayer(client, "ann", (ctx) => (ctx.destroy(), "bye")),
      failureOf(inPlayer(client, "ann", () => "too late")),
    ];
    expect(await last).to.equal("bye");
    expect(await late).to.include({ code: "NotFound", notRun: true });
  });

  it("deactivates everything on shutdown, Actors first, and leaves nothing in the store", async () => {
    const trace = [];
    const deactivate = (ctx, reason) => trace.push(`${ctx.id} ${reason}`);
    const { server, client } = await startCluster(1, {
      actors: [player({ deactivate })],
      spots: [room({ deactivate })],
    });
    await client.spots.getOrCreate(Room, "den");
    await client.actors.create(Player, "ann");
    expect(await server.shutdown()).to.deep.equal({ drained: true });
    expect(trace).to.deep.equal(["ann shutdown", "den shutdown"]);
    expect(await client.actors.find(Player, "ann")).to.equal(undefined);
  });

  it("stops at the deadline although a deactivate hook hangs", async () => {
    const held = latch();
    const { server, cluster } = await startCluster(1, { actors: [player({ deactivate: () => held })] });
    await server.actors.create(Player, "ann");
    expect(await server.shutdown({ timeoutMs: 100 })).to.deep.equal({ drained: false });
    expect((await (await cluster.server()).actors.getOrCreate(Player, "ann")).created).to.equal(true);
  });

  it("has no objects without a role", async () => {
    const host = await startHost({}, { store: memoryStore() });
    expect(() => host.actors)
      .to.throw("role")
      .with.property("code", "NotConfigured");
    expect(await failureOf(inPlayer(host, "ann", () => {}))).to.include({ code: "NotConfigured" });
  });
});

describe("Instance Spots", () => {
  it("comes up once for racing callers, and runs each one's messages once and in order", async () => {
    let runs = 0;
    const { servers, client } = await startCluster(3, { spots: [order({ create: () => (runs++, []) })] });
    const hosts = [...servers, client];
    await Promise.all(
      hosts.flatMap((host, sender) =>
        range(20).map((index) => inOrder(host, "o1", (ctx) => ctx.state.push([sender, index]))),
      ),
    );
    const log = await inOrder(client, "o1", (ctx) => ctx.state);
    expect(runs).to.equal(1);
    for (const sender of range(4))
      expect(log.filter(([from]) => from === sender).map(([, index]) => index)).to.deep.equal(range(20));
  });

  it("stores the first message with Ready, and moves the cursor before it runs", async () => {
    const trace = [];
    const store = tapped(memoryStore(), (name, run, [, object, contents]) => {
      if (object?.id === "o1") trace.push(contents?.inbox ? `${name} with inbox` : name);
      return run();
    });
    const { client } = await startCluster(
      1,
      { spots: [order({ create: () => trace.push("factory") })] },
      { store },
    );
    await inOrder(client, "o1", () => trace.push("handler"));
    expect(trace).to.deep.equal(["claim", "factory", "ready with inbox", "advanceInbox", "handler"]);
  });

  it("runs a stored first message on the next owner if it never started", async () => {
    const shared = memoryStore();
    const stuck = latch();
    let reached = false;
    const cluster = new Cluster({ store: shared });
    const store = tapped(shared, (name, run) =>
      name === "advanceInbox" ? ((reached = true), stuck.then(run)) : run(),
    );
    const first = await cluster.server({}, { store });
    const client = await cluster.client();
    await client.instance(Order, "o1").post(script((ctx) => ctx.state.log.push("first")));
    await until(() => reached);
    await first.shutdown({ timeoutMs: 1 });
    await cluster.server();
    expect(await inOrder(client, "o1", (ctx) => ctx.state.log)).to.deep.equal(["first"]);
  });

  it("fails every waiting call when the factory throws, and tries afresh next time", async () => {
    let runs = 0;
    const held = latch();
    const { server, client } = await startCluster(1, {
      spots: [order({ create: () => runs++ || held.then(() => JSON.parse("{")) })],
    });
    const calls = range(3).map(() => failureOf(inOrder(client, "o1", () => "ran")));
    await until(() => server.snapshot().jobQueue.bytes > 3 * 256);
    held.open();
    for (const error of await Promise.all(calls))
      expect(error).to.include({ code: "InternalFailure", notRun: true });
    expect(await inOrder(client, "o1", () => "ran")).to.equal("ran");
  });

  it("closes when idle, and comes up again for the next call", async () => {
    const reasons = [];
    const { server, client } = await startCluster(1, {
      spots: [order({ idleMs: 30, deactivate: (ctx, reason) => reasons.push(reason) })],
    });
    const first = await inOrder(client, "o1", (ctx) => ctx.ref.generation);
    await until(() => objectsOf(server).spots.active === 0 && reasons.length > 0);
    expect(reasons).to.deep.equal(["idle"]);
    expect(await inOrder(client, "o1", (ctx) => ctx.ref.generation)).not.to.equal(first);
  });

  it("loses no message to a close that it meets", async () => {
    const seen = [];
    const { client } = await startCluster(1);
    await Promise.all(
      range(30).map((index) =>
        client.instance(Order, "o1").post(script((ctx) => (seen.push(index), index % 3 || ctx.destroy()))),
      ),
    );
    await until(() => seen.length === 30);
    expect(seen).to.deep.equal(range(30));
  });
});

describe("placement", () => {
  const placeMany = async (host, count, prefix = "p") => {
    const refs = await Promise.all(
      range(count).map((index) => host.actors.create(Player, `${prefix}${index}`)),
    );
    return (server) => refs.filter(({ rid }) => rid === ridOf(server)).length;
  };

  it("shares new objects by weight, and weight 0 leaves those that exist alone", async () => {
    const cluster = new Cluster();
    const [heavy, light, client] = [
      await cluster.server({ placementWeight: 300 }),
      await cluster.server(),
      await cluster.client(),
    ];
    expect([heavy, light].map(await placeMany(client, 40))).to.deep.equal([30, 10]);
    heavy.mesh("world").setPlacementWeight(0);
    expect([heavy, light].map(await placeMany(client, 10, "q"))).to.deep.equal([0, 10]);
    expect(
      await Promise.all(range(40).map((index) => inPlayer(client, `p${index}`, () => 1))),
    ).to.have.length(40);
    for (const weight of [-1, 10_001])
      expect(() => light.mesh("world").setPlacementWeight(weight)).to.throw("0 to 10000");
  });

  it("fills every node to its limit and no further, whatever the weights", async () => {
    const cluster = new Cluster();
    const servers = [
      await cluster.server({ placementWeight: 10_000, capacity: { actors: 3 } }),
      await cluster.server({ placementWeight: 1, capacity: { actors: 5 } }),
    ];
    const client = await cluster.client();
    const results = await Promise.allSettled(
      range(20).map((index) => client.actors.create(Player, `p${index}`)),
    );
    expect(servers.map((server) => objectsOf(server).actors.active)).to.deep.equal([3, 5]);
    expect(results.filter(({ reason }) => reason?.code === "CapacityExceeded")).to.have.length(12);
    expect(eventsOf(servers[0], "reservationFailed")[0]).to.include({
      cause: "capacity",
      objectType: "player",
    });
    await client.actors.destroy(Player, results.find(({ value }) => value).value);
    await client.actors.create(Player, "late");
  });

  it("limits Spots by type and together, and does not count the Entry Spot", async () => {
    const { client } = await startCluster(1, {
      spots: [room({ limit: 1 }), order()],
      capacity: { spots: 2 },
    });
    await client.spots.create(Room);
    expect(await failureOf(client.spots.create(Room))).to.include({ code: "CapacityExceeded" });
    await inOrder(client, "o1", () => {});
    expect(await failureOf(inOrder(client, "o2", () => {}))).to.include({
      code: "CapacityExceeded",
      notRun: true,
    });
  });

  it("lets a burst through the pending limit, and turns callers away only when it is stuck", async () => {
    const held = latch();
    let [running, most] = [0, 0];
    const create = async (ctx, hang) => ((most = Math.max(most, ++running)), await (hang && held), running--);
    const cluster = new Cluster();
    const server = await cluster.server(
      { actors: [player({ create })], capacity: { pendingActivations: 2 } },
      { timeouts: { sendMs: 500 } },
    );
    const client = await cluster.client();
    await placeMany(client, 50);
    const stuck = ["a", "b"].map((id) => client.actors.create(Player, id, true));
    await until(() => objectsOf(server).actors.pending === 2);
    expect(await failureOf(client.actors.create(Player, "c"))).to.include({ code: "CapacityExceeded" });
    held.open();
    await Promise.all(stuck);
    expect(most).to.equal(2);
  });

  it("says so when no node hosts the type", async () => {
    const client = await new Cluster().client({}, { timeouts: { sendMs: 20 } });
    const error = await failureOf(client.actors.create(Player, "ann"));
    expect(error).to.include({ code: "Unavailable", notRun: true });
    expect(error.message).to.contain('"player"');
    expect(await failureOf(client.actors.create(Player, "ann", undefined, { mesh: "other" }))).to.include({
      code: "NotConfigured",
    });
  });
});
