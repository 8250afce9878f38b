import { expect } from "chai";
import fc from "fast-check";
import { testCluster } from "spotwire/testing";
import { Echo, failureOf, range, serveEcho } from "../support/hosts.js";

async function pair(echo) {
  const mesh = (channel) => ({ meshes: [{ name: "world", channels: [channel] }] });
  const cluster = await testCluster({ hosts: { server: mesh(serveEcho({ echo })), client: mesh(Echo) } });
  return { clock: cluster.clock, client: cluster.hosts.client.channel(Echo) };
}

describe("requests that await a reply", () => {
  it("each time out at their own deadline, or get their own reply", async () => {
    const plan = fc.record({
      gapMs: fc.nat(20),
      timeoutMs: fc.integer({ min: 1, max: 500 }),
      answered: fc.boolean(),
    });
    const property = fc.asyncProperty(fc.array(plan, { maxLength: 80, size: "max" }), async (plans) => {
      const { clock, client } = await pair((ctx, { index, answered }) =>
        answered ? index : new Promise(() => {}),
      );
      const endings = [];
      for (const [index, { gapMs, timeoutMs, answered }] of plans.entries()) {
        await clock.advance(gapMs);
        const start = clock.now();
        endings.push(
          client
            .echo({ index, answered }, { timeoutMs })
            .catch(({ code }) => `${code} ${clock.now() - start}`),
        );
      }
      expect(await clock.until(Promise.all(endings))).to.deep.equal(
        plans.map(({ answered, timeoutMs }, index) => (answered ? index : `DeadlineExceeded ${timeoutMs}`)),
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });

  it("take no reply that was for an earlier one", async () => {
    const held = [];
    const { clock, client } = await pair(
      (ctx, value) => new Promise((resolve) => held.push(() => resolve(value))),
    );
    await clock.until(failureOf(client.echo("late", { timeoutMs: 1 })));
    const late = held.pop();
    for (const index of range(40)) {
      const calling = client.echo(index);
      await clock.advance(0);
      // The sixteenth after it has its slot.
      if (index === 15) await (late(), clock.advance(0));
      held.pop()();
      expect(await calling).to.equal(index);
    }
  });
});
