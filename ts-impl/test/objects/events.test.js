import { expect } from "chai";
import { bytes, contract, generateTrustProfile, memoryStore, oneWay, subscribe } from "spotwire";
import {
  Echo,
  eventsOf,
  failureOf,
  latch,
  makeHost,
  peersOf,
  range,
  serveEcho,
  until,
} from "../support/hosts.js";
import { Cluster, inRoom, room, Room } from "../support/objects.js";

const News = contract("news", { item: oneWay(), blob: oneWay(bytes) });

async function started(config) {
  const host = makeHost(config);
  await host.start();
  return host;
}

describe("Logical Multicast", () => {
  const listening = (heard, topic) => {
    const hear = (ctx, value) => heard.push({ id: ctx.id, topic: ctx.topic, value });
    return {
      spots: [
        room({ subscriptions: { news: { events: News, topic, handlers: { item: hear, blob: hear } } } }),
      ],
    };
  };

  it("sends one frame to each node, whose Spots share one frozen value", async () => {
    const heard = [];
    const cluster = new Cluster();
    const [a, client] = [
      await cluster.server(listening(heard, "zone.*")),
      await cluster.client({ channels: [News] }),
    ];
    for (const index of range(20)) await client.spots.getOrCreate(Room, `r${index}`);
    const credit = peersOf(client)[0].creditBytes;
    await client.multicast(News, "zone.7").item({ list: [1] });
    expect(credit - peersOf(client)[0].creditBytes).to.be.within(256, 512);
    await until(() => heard.length === 20);
    expect(new Set(heard.map(({ value }) => value)).size).to.equal(1);
    expect(heard[0].value.list).to.be.frozen;

    await a.multicast(News, "zone.8").blob(new Uint8Array([1]));
    await until(() => heard.length === 40);
    expect(new Set(heard.slice(20).map(({ value }) => value.buffer)).size).to.equal(20);
  });

  it("matches exact topics and prefixes, once for each subscription, as filters come and go", async () => {
    const heard = [];
    const host = await new Cluster().server(listening(heard));
    await host.spots.getOrCreate(Room, "den");
    await inRoom(host, "den", (ctx) =>
      ["a.b", "a.*", "x", "gone"].forEach((filter) => ctx.subscriptions.add("news", filter)),
    );
    await inRoom(host, "den", (ctx) => ctx.subscriptions.remove("news", "gone"));
    for (const topic of ["a.b", "a.", "a", "xy", "gone", "x"]) await host.multicast(News, topic).item();
    await inRoom(host, "den", () => {});
    expect(heard.map(({ topic }) => topic)).to.deep.equal(["a.b", "a.", "x"]);
  });

  it("leaves out a node of weight 0, except for its own events", async () => {
    const heard = [];
    const cluster = new Cluster();
    const [server, client] = [
      await cluster.server(listening(heard, "*")),
      await cluster.client({ channels: [News] }),
    ];
    await client.spots.getOrCreate(Room, "den");
    server.setWeight(News, 0);
    await until(() => peersOf(client)[0].weights.news === 0);
    await client.multicast(News, "remote").item();
    await server.multicast(News, "local").item();
    for (const host of [server, client]) await inRoom(host, "den", () => {});
    expect(heard.map(({ topic }) => topic)).to.deep.equal(["local"]);
  });

  it("keeps order under backpressure, and never draws a channel's calls", async () => {
    const heard = [];
    const cluster = new Cluster();
    await cluster.server(listening(heard, "*"), { limits: { windowBytes: 2048 } });
    const client = await cluster.client({ channels: [News] }, { limits: { multicastsInFlight: 4 } });
    await client.spots.getOrCreate(Room, "den");
    await Promise.all(range(500).map((index) => client.multicast(News, "t").item(index)));
    await until(() => heard.length === 500);
    expect(heard.map(({ value }) => value)).to.deep.equal(range(500));
    const hasty = await cluster.client({ channels: [News] }, { timeouts: { sendMs: 20 } });
    expect(await failureOf(hasty.channel(News).item())).to.include({ code: "Unavailable" });
  });

  it("drops for a Spot whose mailbox is full, says so, and serves the others", async () => {
    const heard = [];
    const held = latch();
    const host = await new Cluster().server(listening(heard, "*"), { limits: { mailboxBytes: 4000 } });
    for (const id of ["slow", "quick"]) await host.spots.getOrCreate(Room, id);
    const stuck = inRoom(host, "slow", () => held);
    for (const index of range(30))
      await host
        .multicast(News, "t")
        .item(index)
        .then(() => inRoom(host, "quick", () => {}));
    expect(heard).to.have.length(30);
    expect(host.snapshot().drops.slowReceiver).to.be.above(15);
    held.open();
    await stuck;
  });
});

describe("classic fanout", () => {
  const hearing = (heard, more) => ({
    service: subscribe(News, { item: (ctx, value) => heard.push([ctx.topic, value]), blob() {} }),
    ...more,
  });

  for (const trust of [undefined, generateTrustProfile("prod")]) {
    it(`gives a subscriber what is published after it started, by topic, ${trust ? "with" : "without"} CURVE`, async () => {
      const publisher = await started({ publishers: [{ contract: News, trust }] });
      await publisher.fanout(News).item("before anyone");
      // It leaves the publisher at the end of this turn of the event loop.
      await new Promise(setImmediate);
      const [all, some] = [[], []];
      const publishers = [publisher.endpointOf(News)];
      await started({ subscribers: [hearing(all, { publishers, trust })] });
      await started({ subscribers: [hearing(some, { publishers, trust, topics: ["zone.*"] })] });
      await publisher.fanout(News).item(1);
      await publisher.fanout(News, "zone.7").item(2);
      await until(() => all.length === 2 && some.length === 1);
      expect([all, some]).to.deep.equal([
        [
          ["item", 1],
          ["zone.7", 2],
        ],
        [["zone.7", 2]],
      ]);
    });
  }

  it("delivers a burst whole and in order, though the publisher shuts down at once", async () => {
    const heard = [];
    const publisher = await started({ publishers: [{ contract: News }] });
    await started({ subscribers: [hearing(heard, { publishers: [publisher.endpointOf(News)] })] });
    for (const index of range(20_000)) void publisher.fanout(News, `t${index}`).item(index);
    await publisher.shutdown();
    await until(() => heard.length === 20_000);
    expect(heard.map(([, value]) => value)).to.deep.equal(range(20_000));
  });

  it("finds every publisher of its channel in the store, and no other", async () => {
    const store = memoryStore();
    const heard = [];
    const first = await started({
      store,
      publishers: [{ contract: News }, { contract: contract("other", News.methods) }],
    });
    const subscriber = await started({ store, subscribers: [hearing(heard)] });
    const second = await started({ store, publishers: [{ contract: News }] });
    await until(() => eventsOf(subscriber, "publisher").length === 2);
    for (const [index, host] of [first, second].entries()) await host.fanout(News).item(index);
    await until(() => heard.length === 2);
    expect(subscriber.snapshot().subscribers[0].intents.map(({ endpoint }) => endpoint)).to.have.members(
      [first, second].map((host) => host.endpointOf(News)),
    );
  });

  it("keeps out a key that is not allowed", async () => {
    const trust = generateTrustProfile("prod");
    const publisher = await started({ publishers: [{ contract: News, trust }] });
    const publishers = [{ endpoint: publisher.endpointOf(News), publicKey: trust.publicKey }];
    const intruder = await started({
      subscribers: [
        hearing([], { publishers, trust: { ...generateTrustProfile("prod"), allow: [trust.publicKey] } }),
      ],
    });
    expect(intruder.snapshot().subscribers[0].intents[0].failure).to.contain("trust.allow");
  });
});

describe("ClientServer channels", () => {
  const named = (name, weight) => ({ service: serveEcho({ echo: () => name }, { weight }) });

  it("finds servers in the store, shares calls by weight, and follows a shutdown", async () => {
    const store = memoryStore();
    const [a] = [
      await started({ store, servers: [named("a", 200)] }),
      await started({ store, servers: [named("b")] }),
    ];
    const echo = (await started({ store, clients: [{ contract: Echo }] })).channel(Echo);
    expect((await Promise.all(range(6).map(() => echo.echo()))).sort().join("")).to.equal("aaaabb");
    await a.shutdown();
    expect(await Promise.all(range(2).map(() => echo.echo()))).to.deep.equal(["b", "b"]);
  });

  it("dials listed servers under a trust profile, and is no mesh", async () => {
    const trust = generateTrustProfile("prod");
    const server = await started({ servers: [{ ...named("a"), trust }] });
    const client = await started({
      clients: [{ contract: Echo, trust, servers: [server.endpointOf(Echo)] }],
    });
    expect(await client.channel(Echo).echo()).to.equal("a");
    expect(await failureOf(server.channel(Echo).echo())).to.include({ code: "NotConfigured" });
    const meshed = await started({ meshes: [{ name: "echo", trust, peers: [server.endpointOf(Echo)] }] });
    expect(eventsOf(meshed, "linkFailed")[0].reason).to.equal("MeshMismatch");
  });
});
