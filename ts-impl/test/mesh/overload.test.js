import { expect } from "chai";
import { contract, defineActor, oneWay, request, serve } from "spotwire";
import { testCluster } from "spotwire/testing";

const methods = { ask: request(), tell: oneWay() };
const [Work, Worker] = [contract("work", methods), contract("worker", methods)];
const HANDLER_MS = 200;

/** A channel and an Actor that each handle five calls a second, and a caller. */
async function start() {
  const slow = () => new Promise((resolve) => cluster.clock.after(HANDLER_MS, resolve));
  const handlers = { ask: slow, tell: slow };
  const served = {
    channels: [serve(Work, handlers)],
    actors: [defineActor(Worker, { relocation: "disable", handlers })],
  };
  const cluster = await testCluster({
    hosts: {
      server: { meshes: [{ name: "world", role: "server", ...served }], limits: { handlersInFlight: 1 } },
      caller: { meshes: [{ name: "world", role: "client", channels: [Work] }] },
    },
  });
  const { caller } = cluster.hosts;
  await cluster.clock.until(caller.actors.getOrCreate(Worker, "w"));
  return { cluster, clients: { "a channel": caller.channel(Work), "an Actor": caller.actor(Worker, "w") } };
}

describe("ten times the load that can be handled", () => {
  for (const target of ["a channel", "an Actor"]) {
    it(`leaves ${target} answering at its full speed`, async () => {
      const { cluster, clients } = await start();
      const { clock } = cluster;
      let answers = 0;
      for (let at = 0; at < 100_000; at += HANDLER_MS / 10)
        clock.after(at, () =>
          clients[target].ask().then(
            () => answers++,
            () => {},
          ),
        );
      await clock.advance(80_000);
      answers = 0;
      await clock.advance(20_000);
      expect(answers).to.be.within(95, 105);
      await cluster.close();
    });

    it(`holds back no send to ${target} while no request waits behind them`, async () => {
      const { cluster, clients } = await start();
      const { clock } = cluster;
      const sends = [];
      for (let at = 0; at < 10_000; at += HANDLER_MS / 10)
        clock.after(at, () => sends.push(clients[target].tell()));
      await clock.advance(10_000);
      expect(await clock.until(Promise.all(sends))).to.have.length(500);
      await cluster.close();
    });
  }
});
