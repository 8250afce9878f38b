import { context, createTraceState, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { AlwaysOffSampler, ParentBasedSampler } from "@opentelemetry/sdk-trace-base";
import { expect } from "chai";
import { contract, oneWay } from "spotwire";
import { contextOf, traceOf } from "#runtime/telemetry/trace-context.js";
import { Echo, failureOf, latch, serveEcho, startPair, until } from "../support/hosts.js";
import {
  Cluster,
  inOrder,
  inPlayer,
  player,
  Player,
  room,
  Room,
  script,
  startCluster,
} from "../support/objects.js";
import { startSdk } from "../support/sdk.js";
import { News as Pushes, openClient, startWorld } from "../support/sessions.js";

const [TRACE, SPAN] = ["0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"];

describe("traces", () => {
  it("follow a call from host to host, with the application's own spans between", async () => {
    const sdk = startSdk();
    const cluster = new Cluster();
    await cluster.server({ channels: [Echo] });
    const client = await cluster.client({ channels: [serveEcho()] });
    await sdk.within("checkout", () =>
      inOrder(client, "o1", async (ctx) => {
        await new Promise(setImmediate);
        await sdk.within("price", () => ctx.channel(Echo).echo(1));
        await ctx.channel(Echo).note();
      }),
    );
    await until(() => sdk.open.size === 0 && sdk.spans.length === 9);
    expect(sdk.tree("checkout")).to.deep.equal([
      "checkout",
      "  call order/run",
      "    handler order/run",
      "      call echo/note",
      "        handler echo/note",
      "      price",
      "        call echo/echo",
      "          handler echo/echo",
      "    hook order/create",
    ]);
    const kinds = (name) => sdk.spans.filter((span) => span.name === name).map(({ kind }) => kind);
    expect(kinds("order/run")).to.have.members([SpanKind.CLIENT, SpanKind.SERVER]);
    expect(kinds("echo/note")).to.have.members([SpanKind.PRODUCER, SpanKind.CONSUMER]);
    expect(sdk.spans.find(({ name }) => name === "order/run").attributes).to.include({
      "spotwire.target.id": "o1",
    });
  });

  it("go from a gateway through its relay and a join on another node", async () => {
    const sdk = startSdk();
    const { world, gateway, server } = await startWorld();
    const ann = await openClient(gateway);
    await ann.atActor(() => {});
    await world.server();
    server.mesh("world").setPlacementWeight(0);
    await server.spots.getOrCreate(Room, "hall");
    sdk.spans.length = 0;
    await ann.atActor((ctx) => ctx.join(Room, "hall"));
    await until(() => sdk.open.size === 0 && sdk.spans.some(({ name }) => name === "player/joinEnded"));
    expect(sdk.tree("door/run")).to.deep.equal([
      "handler door/run",
      "  call player/run",
      "    handler player/run",
      "      move player/join",
      "        arrival player/arrive",
      "          hook player/joinEnded",
      "          hook room/admit",
    ]);
  });

  it("follow a message that waited while its object moved", async () => {
    const sdk = startSdk();
    const [leaving, held] = [latch(), latch()];
    const actors = [player({ activate() {}, deactivate: () => (leaving.open(), held) })];
    const { cluster, server, client } = await startCluster(1, { actors });
    await client.actors.create(Player, "ann");
    await cluster.server({ actors });
    const drained = sdk.within("deploy", () => server.drain());
    await leaving;
    const calling = sdk.within("visit", () => inPlayer(client, "ann", () => {}));
    await until(() => server.snapshot().jobQueue.bytes > 0);
    held.open();
    await Promise.all([calling, drained, until(() => sdk.open.size === 0)]);
    expect(sdk.tree("visit")).to.deep.equal([
      "visit",
      "  call player/run",
      "    forward player/run",
      "      handler player/run",
    ]);
    expect(sdk.tree("deploy")).to.deep.equal([
      "deploy",
      "  move player/move",
      "    arrival player/arrive",
      "      hook player/activate",
      "    hook player/deactivate",
    ]);
  });

  it("hold a login with its Actor's hook and push", async () => {
    const sdk = startSdk();
    const { gateway } = await startWorld({ connected: (ctx) => ctx.session.push(Pushes).news("hello") });
    await openClient(gateway);
    await until(() => sdk.open.size === 0);
    expect(sdk.tree("door/login")).to.deep.equal([
      "hook door/login",
      "  call player/create",
      "    hook player/create",
      "  hook player/bind",
      "    call news/news",
    ]);
  });

  it("reach the hooks of a leave and a destroy", async () => {
    const sdk = startSdk();
    const { client } = await startCluster(1, { actors: [player({ deactivate() {} })], spots: [room()] });
    await client.actors.create(Player, "ann");
    await client.spots.getOrCreate(Room, "hall");
    await inPlayer(client, "ann", (ctx) => ctx.join(Room, "hall"));
    await sdk.within("leave", () => inPlayer(client, "ann", (ctx) => ctx.leave()));
    await sdk.within("quit", () => inPlayer(client, "ann", (ctx) => ctx.destroy()));
    await until(() => sdk.tree("quit").length === 4);
    expect([sdk.tree("leave")[3], sdk.tree("quit")[3]]).to.deep.equal([
      "      hook room/left",
      "      hook player/deactivate",
    ]);
  });

  it("give each subscriber of an event a span", async () => {
    const sdk = startSdk();
    const News = contract("news", { item: oneWay() });
    const cluster = new Cluster();
    await cluster.server({
      spots: [room({ subscriptions: { news: { events: News, topic: "*", handlers: { item() {} } } } })],
    });
    const client = await cluster.client({ channels: [News] });
    for (const id of ["a", "b"]) await client.spots.getOrCreate(Room, id);
    await sdk.within("publish", () => client.multicast(News, "weather").item());
    await until(() => sdk.tree("publish").length === 4);
    expect(sdk.tree("publish").slice(1)).to.deep.equal([
      "  call news/item",
      "    handler news/item",
      "    handler news/item",
    ]);
  });

  it("stay with their own turn, and reach no timer", async () => {
    const sdk = startSdk();
    const ticked = [];
    const timers = { tick: { run: () => ticked.push(trace.getActiveSpan()) } };
    const { client } = await startCluster(1, { actors: [player({ timers })] });
    await client.actors.create(Player, "ann");
    const agrees = (name) =>
      sdk.within(name, async (span) => {
        const seen = await inPlayer(client, "ann", async (ctx) => {
          ctx.timers.start("tick", { everyMs: 1 });
          await new Promise(setImmediate);
          return trace.getActiveSpan().spanContext().traceId;
        });
        return seen === span.spanContext().traceId;
      });
    expect(await Promise.all(["a", "b", "c"].map(agrees))).to.deep.equal([true, true, true]);
    await until(() => ticked.length > 1);
    expect(new Set(ticked)).to.deep.equal(new Set([undefined]));
  });

  it("mark failures at both ends, and a refusal as no error", async () => {
    const sdk = startSdk();
    const { client } = await startCluster(1);
    await client.actors.create(Player, "ann");
    sdk.spans.length = 0;
    await failureOf(inPlayer(client, "ann", (ctx) => ctx.reject("no")));
    await failureOf(inPlayer(client, "ann", () => Promise.reject(new Error("secret"))));
    await failureOf(
      client.actor(Player, "ann").run(
        script(() => {}),
        { signal: AbortSignal.abort() },
      ),
    );
    expect(sdk.spans.map(({ attributes, status }) => [attributes["error.type"], status])).to.deep.equal([
      ...Array(2).fill(["Rejected", { code: SpanStatusCode.UNSET }]),
      ...Array(2).fill(["InternalFailure", { code: SpanStatusCode.ERROR }]),
      ["_OTHER", { code: SpanStatusCode.ERROR }],
    ]);
  });

  it("carry the caller's sampling decision and trace state", async () => {
    const sdk = startSdk({ sampler: new ParentBasedSampler({ root: new AlwaysOffSampler() }) });
    const { echo } = await startPair({
      echo() {
        const { traceId, traceFlags, traceState } = trace.getActiveSpan().spanContext();
        return [traceId, traceFlags, traceState.get("vendor")];
      },
    });
    for (const traceFlags of [0, 1]) {
      const parent = { traceId: TRACE, spanId: SPAN, traceFlags, traceState: createTraceState("vendor=x") };
      const seen = await context.with(trace.setSpanContext(context.active(), parent), () => echo.echo());
      expect(seen).to.deep.equal([TRACE, traceFlags, "x"]);
      expect(sdk.spans).to.have.length(2 * traceFlags);
    }
  });

  it("start anew after a traceparent that is not valid", () => {
    const valid = `00-${TRACE}-${SPAN}-01`;
    for (const traceparent of [valid, `01-${TRACE}-${SPAN}-01-more`])
      expect(traceOf(contextOf({ traceparent })).traceparent).to.equal(valid);
    const zeros = valid.replace(SPAN, "0".repeat(16));
    for (const traceparent of [
      "",
      `${valid}-more`,
      `ff${valid.slice(2)}`,
      valid.toUpperCase(),
      valid.slice(1),
      zeros,
    ])
      expect(traceOf(contextOf({ traceparent })), traceparent).to.deep.equal({});
  });
});
