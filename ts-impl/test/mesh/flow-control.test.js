import { expect } from "chai";
import fc from "fast-check";
import { contract, oneWay, request, serve } from "spotwire";
import { Balance, CreditReturn } from "#runtime/mesh/credit.js";
import {
  endpointOf,
  eventsOf,
  failureOf,
  latch,
  peersOf,
  range,
  startHost,
  startPair,
  until,
} from "../support/hosts.js";
import { rawPeer } from "../support/raw-peer.js";

const small = { limits: { windowBytes: 4096, jobQueueBytes: 16_384 } };
const kilobyte = "x".repeat(1000);

describe("flow control", () => {
  it("never overdraws or starves a sender, whatever the sizes, delays and pauses", () => {
    const step = fc.oneof(fc.integer({ min: 256, max: 9000 }), fc.constantFrom("read", "credit", "toggle"));
    fc.assert(
      fc.property(fc.array(step, { maxLength: 200 }), (steps) => {
        const [sender, receiver] = [new Balance(4096), new CreditReturn(4096)];
        const [frames, credits] = [[], []];
        let paused = false;
        const actions = {
          read(cost = frames.shift()) {
            if (cost === undefined) return;
            expect(receiver.available).to.equal(true);
            receiver.spend(cost);
            if (paused) receiver.withhold(cost);
            else credits.push(receiver.fallDue(cost));
          },
          credit: () => expect(sender.grant(credits.shift() ?? 0)).to.equal(true),
          toggle: () => (paused = !paused) || credits.push(receiver.resume()),
        };
        for (const each of steps) {
          if (typeof each === "string") actions[each]();
          else if (sender.available) (sender.spend(each), frames.push(each));
        }
        if (paused) actions.toggle();
        while (frames.length > 0) actions.read();
        while (credits.length > 0) actions.credit();
        expect(sender.bytes).to.be.above(4096 / 2);
      }),
      { seed: 1 },
    );
  });

  it("bounds a slow receiver's memory, holds the sender back, and loses nothing", async () => {
    const held = latch();
    const received = [];
    const { server, client, echo } = await startPair(
      { note: (ctx, [index]) => (received.push(index), held) },
      { server: small },
    );
    const sends = Promise.all(range(200).map((index) => echo.note([index, kilobyte])));
    await until(() => server.snapshot().jobQueue.paused && peersOf(client)[0].creditBytes <= 0);
    expect(server.snapshot().jobQueue.bytes).to.be.below(16_384 + 4096 + 1500);
    expect(peersOf(client)[0].waitingCalls).to.be.above(150);
    held.open();
    await sends;
    await echo.echo();
    expect(received).to.deep.equal(range(200));
    expect(eventsOf(server, "pressure").at(-1).paused).to.equal(false);
  });

  it("fails a send that gets no credit in time, and never sends it", async () => {
    const held = latch();
    const received = [];
    const handlers = { note: (ctx, [index]) => (received.push(index), held) };
    const { client, echo } = await startPair(handlers, {
      server: small,
      client: { timeouts: { sendMs: 300 } },
    });
    const results = await Promise.allSettled(range(50).map((index) => echo.note([index, kilobyte])));
    expect(results.at(-1).reason).to.include({ code: "DeadlineExceeded", notRun: true });
    held.open();
    await until(() => peersOf(client)[0].creditBytes > 0);
    await echo.echo();
    expect(received).to.deep.equal(range(50).filter((index) => results[index].status === "fulfilled"));
  });

  it("caps the calls that wait", async () => {
    const { echo } = await startPair({}, { server: small, client: { limits: { waitingBytes: 10_000 } } });
    const results = await Promise.allSettled(range(50).map(() => echo.note(kilobyte)));
    expect(results.at(-1).reason).to.include({ code: "CapacityExceeded", notRun: true });
    expect(results.at(-1).reason.message).to.contain("limits.waitingBytes");
    expect(await echo.echo(1)).to.equal(1);
  });

  it("completes started requests while both hosts are paused", async () => {
    const [flood, answer] = [latch(), latch()];
    const [A, B] = ["a", "b"].map((name) => contract(name, { ask: request(), fill: oneWay() }));
    const handlers = { ask: () => answer.then(() => "answered"), fill: () => flood };
    const a = await startHost({ channels: [serve(A, handlers), B] }, small);
    const b = await startHost({ channels: [serve(B, handlers), A], peers: [endpointOf(a)] }, small);
    const clients = [a.channel(B), b.channel(A)];
    const asked = Promise.all(clients.map((client) => client.ask()));
    for (const client of clients) for (let sent = 0; sent < 40; sent++) client.fill(kilobyte).catch(() => {});
    await until(() =>
      [a, b].every((host) => host.snapshot().jobQueue.paused && peersOf(host)[0].creditBytes <= 0),
    );
    answer.open();
    expect(await asked).to.deep.equal(["answered", "answered"]);
  });

  it("does not start a request that expired in the queue", async () => {
    const held = latch();
    const started = [];
    const handlers = { echo: (ctx, name) => (started.push(name), held) };
    const { server, echo } = await startPair(handlers, { server: { limits: { handlersInFlight: 1 } } });
    const first = echo.echo("first");
    await until(() => started.length === 1);
    const { bytes } = server.snapshot().jobQueue;
    await failureOf(echo.echo("late", { timeoutMs: 1 }));
    await until(() => server.snapshot().jobQueue.bytes > bytes);
    await failureOf(echo.echo("later", { timeoutMs: 20 }));
    held.open();
    await Promise.all([first, echo.echo("last")]);
    expect(started).not.to.include("late");
  });

  it("stops piling up replies for a peer that does not read them, and then ends it", async () => {
    const { server, echo } = await startPair(
      { echo: () => kilobyte },
      { server: { limits: { unreadBytes: 8192 } } },
    );
    for (let round = 0; round < 40; round++) expect(await echo.echo()).to.equal(kilobyte);
    const raw = await rawPeer(endpointOf(server));
    for (const index of range(200))
      await raw.send(0, "Routed", { callId: index + 1, format: 1, target: "echo", packet: "echo" });
    await until(
      () => eventsOf(server, "peerLost").length === 1 && raw.frames.some(({ value }) => value.failure),
    );
    expect(raw.frames.filter(({ value }) => value.payload)).to.have.length.within(7, 9);
    expect(eventsOf(server, "peerLost")[0].message).to.contain("limits.unreadBytes");
  });
});
