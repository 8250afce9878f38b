import { expect } from "chai";
import { testCluster } from "spotwire/testing";
import { failureOf, latch, makeHost, ridOf, until } from "../support/hosts.js";
import { inPlayer, player, Player, room, Room, script, startCluster } from "../support/objects.js";
import { startSdk } from "../support/sdk.js";
import { openClient, startWorld } from "../support/sessions.js";

describe("metrics", () => {
  it("count calls, handlers and drops, and show what is queued", async () => {
    const { value } = startSdk();
    const { client } = await startCluster(1);
    await client.actors.create(Player, "ann");
    const held = latch();
    const calls = [
      inPlayer(client, "ann", () => held),
      failureOf(inPlayer(client, "ann", (ctx) => ctx.reject("no"))),
    ];
    await until(async () => (await value("queue.size")) > 2 * 256);
    expect(await value("calls.active")).to.equal(2);
    held.open();
    await Promise.all(calls);
    const run = { "rpc.service": "player", "rpc.method": "run", "spotwire.target.kind": "actor" };
    for (const name of ["call.duration", "handler.duration", "handler.wait"])
      expect(await value(name, run)).to.equal(2);
    expect(await value("call.duration", { "error.type": "Rejected" })).to.equal(1);
    expect([await value("queue.size"), await value("calls.active")]).to.deep.equal([0, 0]);

    await client.actor(Player, "ann").post(script(() => Promise.reject(new Error("broken"))));
    expect(await until(() => value("drops", { "spotwire.reason": "handlerFailed" }))).to.equal(1);
  });

  it("sum the hosts of a process, and follow a drain", async () => {
    const { value } = startSdk();
    const { cluster, server, client } = await startCluster(1, { spots: [room({ limit: 2 })] });
    for (const id of ["a", "b"]) await client.spots.getOrCreate(Room, id);
    await failureOf(client.spots.getOrCreate(Room, "c"));
    await cluster.server({ spots: [room({ limit: 5 })] });
    const type = { "spotwire.type": "room" };
    const levels = async () => ({
      hosts: await value("hosts", { "spotwire.state": "Serving" }),
      leases: await value("lease.held"),
      peers: await value("peers", { "spotwire.mesh": "world" }),
      objects: await value("objects", { ...type, "spotwire.state": "active" }),
      capacity: [await value("capacity.used", type), await value("capacity.limit", type)],
    });
    expect(await levels()).to.deep.equal({ hosts: 3, leases: 3, peers: 6, objects: 2, capacity: [2, 7] });
    expect(await value("capacity.refusals", type)).to.be.at.least(1);
    await server.drain();
    await until(async () => (await value("peers.lost", { "spotwire.reason": "Goodbye" })) === 4);
    expect(await levels()).to.deep.equal({ hosts: 2, leases: 2, peers: 2, objects: 2, capacity: [2, 5] });
    expect(await value("move.duration", { "rpc.service": "room" })).to.equal(2);
    await Promise.all(cluster.hosts.map((host) => host.shutdown()));
    expect(await levels()).to.deep.equal({ hosts: 0, leases: 0, peers: 0, objects: 0, capacity: [0, 0] });
  });

  it("reach an SDK that is registered between createHost and start", async () => {
    const host = makeHost({ meshes: [{ name: "world" }] });
    const { value } = startSdk();
    await host.start();
    expect(await value("hosts")).to.equal(1);
  });

  it("show a lease that lapses", async () => {
    const { value } = startSdk();
    const cluster = await testCluster({
      hosts: { a: { meshes: [{ name: "world", role: "server", actors: [player()] }] } },
    });
    cluster.partition(["a"], ["store"]);
    await cluster.clock.advance(13_000);
    expect([await value("lease.held"), await value("lease.lapses")]).to.deep.equal([0, 1]);
    cluster.heal();
    await cluster.clock.advance(10_000);
    expect([await value("lease.held"), await value("lease.lapses")]).to.deep.equal([1, 1]);
  });

  it("have no id, RID, endpoint or word of a client's as a label", async () => {
    const { series, value } = startSdk();
    const { world, gateway, server } = await startWorld();
    const ann = await openClient(gateway, "private-id");
    const sessionId = await ann.atGateway((ctx) => ctx.session.id);
    await ann.atActor(() => {});
    await failureOf(
      gateway.request({ kind: "actor", id: "private-missing" }, "private-method", {
        format: "json",
        bytes: new Uint8Array(),
      }),
    );
    await world.server();
    await server.drain();
    expect(await value("sessions", { "spotwire.gateway": "door" })).to.equal(1);
    ann.close();
    await until(() => value("sessions.closed"));
    const labels = JSON.stringify((await series()).map(({ attributes }) => attributes));
    expect(labels).to.include("player");
    for (const word of ["private", sessionId, "127.0.0.1", ...world.hosts.map(ridOf)])
      expect(labels).not.to.include(word);
  });
});
