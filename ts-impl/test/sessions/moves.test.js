import { expect } from "chai";
import { defineActor, state } from "spotwire";
import { range, ridOf, until } from "../support/hosts.js";
import { basics, inRoom, Player, Room, script } from "../support/objects.js";
import { News, openClient, startWorld, World } from "../support/sessions.js";

describe("a session whose Actor moves", () => {
  it("stays up through drains, with every packet and push once and in order, and a fresh ref", async () => {
    const { world, gateway } = await startWorld();
    const ann = await openClient(gateway, "ann", { reconnect: false });
    const ref = () => ann.atGateway(({ session }) => session.actors[0].ref());
    const first = await ref();
    let [sent, server] = [0, world.hosts[0]];
    for (const round of range(3)) {
      const next = await world.server();
      let drained;
      void server.drain().then((result) => (drained = result));
      for (const end = 250 * (round + 1); sent < end; await new Promise(setImmediate)) {
        const index = sent++;
        await ann.call.post(script((ctx) => ctx.session.push(News).news([index, ctx.state.log.push(index)])));
      }
      expect(await until(() => drained)).to.deep.include({ stayed: [], drained: true });
      server = next;
    }
    await until(() => ann.news.length === sent);
    expect(ann.news).to.deep.equal(range(sent).map((index) => [index, index + 1]));
    expect(await ref()).to.deep.equal({ ...first, rid: ridOf(server) });
    expect(world.heard).to.deep.equal(["ann connected"]);
  });

  it("hears the room that its Actor joins on another node", async () => {
    const { world, gateway, server } = await startWorld();
    const ann = await openClient(gateway);
    const other = await world.server();
    server.mesh("world").setPlacementWeight(0);
    await server.spots.getOrCreate(Room, "hall");
    await ann.atActor((ctx) => ctx.join(Room, "hall"));
    expect(await ann.atActor((ctx) => ctx.ref.rid)).to.equal(ridOf(other));
    await inRoom(other, "hall", (ctx) => ctx.broadcast(News).news("welcome"));
    await until(() => ann.news.includes("welcome"));
  });

  it("has its grace period run out on the new node", async () => {
    const expiredOn = [];
    const { world, gateway, server } = await startWorld({
      graceMs: 1500,
      expired: (ctx) => expiredOn.push(ctx.ref.rid),
    });
    const ann = await openClient(gateway);
    const other = await world.server();
    ann.close();
    await world.hears("ann disconnected closed");
    await server.relocate();
    expect(await until(() => expiredOn.length > 0 && expiredOn)).to.deep.equal([ridOf(other)]);
  });
});

describe("a durable Actor's pushes", () => {
  it("leave only if its turn is saved", async () => {
    const world = new World();
    await world.server({
      actors: [defineActor(Player, { ...basics, state: state({ version: 1, durable: true }) })],
    });
    const ann = await openClient(await world.gateway());
    await ann.call.post(
      script((ctx) =>
        ctx.session
          .push(News)
          .news("undone")
          .then(() => ctx.reject("no")),
      ),
    );
    await ann.call.post(script((ctx) => ctx.session.push(News).news("saved")));
    expect(await until(() => ann.news.length > 0 && ann.news)).to.deep.equal(["saved"]);
  });
});
