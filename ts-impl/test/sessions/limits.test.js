import { expect } from "chai";
import fc from "fast-check";
import { once } from "node:events";
import { connect } from "node:net";
import { WebSocket } from "ws";
import { packetOf } from "#runtime/client/packets.js";
import { eventsOf, failureOf, latch, range, until } from "../support/hosts.js";
import { script } from "../support/objects.js";
import { clientOf, Door, gatewayOf, News, openClient, rawClient, startGateway } from "../support/sessions.js";

const reasonsOf = (host) => eventsOf(host, "sessionClosed").map(({ reason }) => reason);
const BULK = "x".repeat(32 * 1024);

/** A client that has stopped reading, and its session, whose sends have just begun to wait. */
async function stalled(host) {
  const raw = await rawClient(host, "slow");
  let session;
  raw.call(
    0,
    "note",
    script((ctx) => (session = ctx.session)),
  );
  await until(() => session);
  raw.socket.pause();
  for (;;) {
    const error = await session
      .push(News)
      .news(BULK)
      .catch((error) => error);
    if (error) return { raw, session, error };
  }
}

describe("the limits on a client", () => {
  it("closes a connection that sends garbage, and no other", async () => {
    const host = await startGateway();
    const bystander = await openClient(host);
    const valid = packetOf({
      type: "ClientCall",
      value: { callId: 1, packet: "echo", format: 1, payload: Buffer.from("1") },
    });
    const damaged = fc
      .array(fc.tuple(fc.nat(valid.length - 1), fc.nat(255)), { minLength: 1, maxLength: 4 })
      .map((changes) => {
        const bytes = valid.slice();
        for (const [at, value] of changes) bytes[at] = value;
        return bytes;
      });
    for (const bytes of fc.sample(fc.oneof(damaged, fc.uint8Array()), { seed: 5, numRuns: 150 })) {
      const raw = await rawClient(host, "bob");
      raw.sendBytes(bytes);
      raw.call(77, "echo", 1);
      await until(() => raw.ended || raw.all("Reply").some(({ callId }) => callId === 77));
      raw.socket.destroy();
    }
    expect(reasonsOf(host)).to.include("protocolError");
    expect(host.logs.filter(({ level }) => level === "error")).to.deep.equal([]);
    expect(await bystander.call.echo(1)).to.equal(1);
    await until(() => gatewayOf(host).connections === 1 && host.snapshot().jobQueue.bytes === 0);
  });

  it("counts a one-way packet that has no Actor to go to as a drop, and not as an error", async () => {
    const host = await startGateway({ handlers: { note: (ctx) => void ctx.relay() } });
    const { call } = await openClient(host);
    await Promise.all([call.post(0), call.note(0), call.echo(0)]);
    expect(host.snapshot().drops).to.deep.equal({ clientPacket: 2 });
    expect(host.logs.filter(({ level }) => level === "error")).to.deep.equal([]);
  });

  it("closes a connection whose packets are out of place", async () => {
    const host = await startGateway();
    const [early, twice, newer] = [
      await rawClient(host),
      await rawClient(host, "ann"),
      await rawClient(host),
    ];
    early.call(1, "echo", 1);
    twice.send("Login", { version: 1, token: "bob" });
    newer.send("Login", { version: 2, token: "bob" });
    for (const raw of [early, twice, newer]) expect(await raw.closeReason()).to.equal("protocolError");
    expect(early.all("Reply")).to.deep.equal([]);
  });

  it("refuses a packet that is too large from its length alone", async () => {
    const host = await startGateway();
    const raw = await rawClient(host, "ann");
    raw.socket.write(Buffer.of(1, 0, 1, 0));
    expect(await raw.closeReason()).to.equal("packetTooLarge");
    const socket = new WebSocket(host.endpointOf(Door));
    await once(socket, "open");
    socket.send(Buffer.alloc(65_537));
    expect((await once(socket, "close"))[0]).to.equal(1009);
    expect(reasonsOf(host)).to.deep.equal(["packetTooLarge", "packetTooLarge"]);
    expect((await clientOf(host, "x".repeat(70_000)).closed).reason).to.equal("packetTooLarge");
  });

  it("costs the real client only the call that is too large", async () => {
    const client = await openClient(await startGateway());
    const error = await failureOf(client.call.echo("x".repeat(70_000)));
    expect(error).to.include({ code: "CapacityExceeded", notRun: true });
    expect(await client.call.echo(1)).to.equal(1);
  });

  it("closes a flood of packets or of WebSocket pings, and logs a bad packet once", async () => {
    const host = await startGateway({}, { limits: { packetsPerSecond: 1, packetBurst: 50 } });
    const raw = await rawClient(host, "ann");
    for (const index of range(90)) raw.call(0, "unknown", index);
    expect(await raw.closeReason()).to.equal("rateLimited");
    expect(host.snapshot().drops.clientPacket).to.be.within(49, 89);
    expect(eventsOf(host, "dropped")).to.have.length(1);
    const socket = new WebSocket(host.endpointOf(Door));
    await once(socket, "open");
    for (const index of range(90)) socket.ping(index);
    await once(socket, "close");
    expect(reasonsOf(host)).to.deep.equal(["rateLimited", "rateLimited"]);
  });

  it("refuses requests beyond those in flight, and takes more once they are answered", async () => {
    const [client, held] = [await openClient(await startGateway()), latch()];
    const calls = range(64).map(() => client.atGateway(() => held));
    expect(await failureOf(client.call.echo(1))).to.include({ code: "CapacityExceeded", notRun: true });
    held.open();
    await Promise.all(calls);
    expect(await client.call.echo(1)).to.equal(1);
  });

  it("stops reading a client whose packets wait, and loses none", async () => {
    const [held, seen] = [latch(), []];
    const host = await startGateway({
      handlers: { note: (ctx, [index]) => held.then(() => seen.push(index)) },
    });
    const raw = await rawClient(host, "ann");
    for (const index of range(500)) raw.call(0, "note", [index, BULK]);
    await until(() => host.snapshot().jobQueue.bytes >= 128 * 1024);
    const bystander = await openClient(host);
    for (const index of range(50)) await bystander.call.echo(index);
    expect(host.snapshot().jobQueue.bytes).to.be.below(320 * 1024);
    held.open();
    await until(() => seen.length === 500);
    expect(seen).to.deep.equal(range(500));
  });

  it("closes whoever has not logged in in time, even in the middle of HTTP or of authenticate", async () => {
    let signal;
    const authenticate = (ctx) => once((signal = ctx.signal), "abort");
    const host = await startGateway({ authenticate }, { limits: { loginMs: 400 } });
    const { hostname, port } = new URL(host.endpointOf(Door));
    const http = connect(port, hostname).resume();
    http.write("GET / HTTP/1.1\r\n");
    const [cut, hanging] = [once(http, "close"), clientOf(host, "ann", { reconnect: false })];
    expect(await (await rawClient(host)).closeReason()).to.equal("loginTimeout");
    expect((await hanging.closed).reason).to.equal("loginTimeout");
    await cut;
    await until(() => signal.aborted && gatewayOf(host).connections === 0);
  });

  it("makes room for a client by closing one that never logged in, and otherwise says that it is full", async () => {
    const host = await startGateway({}, { limits: { connections: 2 } });
    const [ann, idler] = [await openClient(host), await rawClient(host)];
    await until(() => gatewayOf(host).connections === 2);
    await openClient(host, "bob");
    expect(await idler.closeReason()).to.equal("full");
    const late = clientOf(host, "cat");
    await until(() => late.statuses.some(({ reason }) => reason === "full"));
    ann.close();
    await late.opened;
  });

  it("closes a client that answers no heartbeats, and keeps one that only does that", async () => {
    const host = await startGateway({}, {}, { timeouts: { pingMs: 60 } });
    const [idle, mute] = [await openClient(host), await rawClient(host, "bob")];
    expect(await mute.closeReason()).to.equal("silent");
    expect(await idle.call.echo(1)).to.equal(1);
    expect(idle.statuses).to.have.length(1);
  });

  it("fails a send or a reply that finds no room within the send timeout", async () => {
    const host = await startGateway({}, {}, { timeouts: { sendMs: 100 } });
    const { raw, error } = await stalled(host);
    expect(error).to.include({ code: "DeadlineExceeded", notRun: true });
    const codes = [];
    const twice = async (ctx) => {
      for (const value of [1, 2]) await ctx.reply(value).catch(({ code }) => codes.push(code));
      return ctx.deferred;
    };
    raw.call(1, "local", script(twice), { timeLeftMs: 20_000 });
    await until(() => codes.length === 2);
    expect(codes).to.deep.equal(["DeadlineExceeded", "InvalidOperation"]);
    expect(eventsOf(host, "sessionSlow")).to.have.length(1);
    expect(gatewayOf(host).unsentBytes).to.be.below(1024 * 1024);
  });

  it("gives a client that catches up only the latest of what may be replaced, in its place", async () => {
    const { raw, session } = await stalled(await startGateway({}, {}, { timeouts: { sendMs: 100 } }));
    for (const index of range(1000)) await session.push(News, { latest: true }).tick(index);
    raw.call(1, "echo", "end");
    raw.socket.resume();
    await raw.next("Reply");
    const ticks = raw.all("Push").filter(({ packet }) => packet === "tick");
    expect(ticks.map(({ payload }) => JSON.parse(Buffer.from(payload)))).to.deep.equal([999]);
    expect(raw.all("Push").at(-1).packet).to.equal("tick");
  });
});
