import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect } from "chai";
import { packagePath } from "#tools/package-root.js";
import { table } from "../bench/dist/report.js";
import { interleave } from "../bench/dist/rounds.js";
import { summarize } from "../bench/dist/statistics.js";
import { backToBack, inFlight } from "../bench/dist/trials.js";
import { lookupGuard } from "../bench/dist/workloads/actors.js";
import { echoes } from "../bench/dist/workloads/request.js";
import { bursts } from "../bench/dist/workloads/send.js";

const bench = (...args) =>
  promisify(execFile)(process.execPath, [packagePath("tools/bench/dist/main.js"), ...args]);
const failureOf = (promise) =>
  promise.then(
    () => expect.fail("it succeeded"),
    (error) => error,
  );

describe("the benchmark", () => {
  it("takes the median of an odd or an even number of figures, in numeric order", () => {
    expect(summarize([100, 9, 20])).to.deep.equal({ median: 20, lowest: 9, highest: 100 });
    expect(summarize([100, 9, 20, 30]).median).to.equal(25);
  });

  it("lets systems take turns, in a moving order, and leaves the warm-up out", async () => {
    const turns = [];
    const counting = (name) => {
      let round = 0;
      const trial = (ms) => {
        turns.push({ name, ms });
        return ++round;
      };
      return [name, trial];
    };
    const results = await interleave(new Map(["a", "b", "c"].map(counting)), 330);
    expect(turns.map(({ name }) => name).join("")).to.equal("abcbcacab".repeat(3) + "abcbca");
    expect(turns.map(({ ms }) => ms)).to.deep.equal(Array(33).fill(10));
    expect(results.get("b")).to.deep.equal({ median: 8, lowest: 5, highest: 11 });
  });

  it("keeps the stated number of operations in flight", async () => {
    let running = 0;
    let most = 0;
    await inFlight(5, async () => {
      most = Math.max(most, ++running);
      await new Promise(setImmediate);
      running--;
    })(5);
    expect({ most, running }).to.deep.equal({ most: 5, running: 0 });
  });

  for (const [name, trialOf] of [
    ["overlapping", (operation) => inFlight(5, async () => operation())],
    ["synchronous", backToBack],
  ]) {
    it(`divides ${name} operations by the time that they took`, async () => {
      let done = 0;
      const start = performance.now();
      const rate = await trialOf(() => done++)(5);
      const elapsedMs = performance.now() - start;
      expect(rate).to.be.within((done * 1000) / elapsedMs, (done * 1000) / 5);
    });
  }

  it("fails on a reply that belongs to another call", async () => {
    const trial = echoes(1).trial({ request: async (sent) => ({ ...sent, id: sent.id + 1 }) });
    expect((await failureOf(trial(1))).message).to.match(/expected .*1000000.* but got .*1000001/);
  });

  it("fails when one-way messages never reach the handler", async () => {
    const { request } = bursts.handlers();
    const trial = bursts.trial({ request: async (sent) => request(sent), send() {} });
    expect((await failureOf(trial(1))).message).to.match(/but got .*1000000/);
  });

  it("fails when Redis is asked for an Actor whose route should be cached", () => {
    const guard = lookupGuard(0);
    const lookup = ["evalsha", "spotwire:{default}:object:actor:ann"];
    guard(1, ["evalsha", "spotwire:{default}:leases"]);
    expect(() => guard(14_000, lookup)).to.throw("actor:ann");
    guard(15_001, lookup);
    expect(() => guard(16_000, lookup)).to.throw("999 ms");
  });

  it("shows the first system's figure as a multiple of each other", () => {
    const results = new Map([
      ["ours", summarize([3000])],
      ["theirs", summarize([1000, 2000, 2500.4])],
    ]);
    expect(table("job", { summary: "a job", unit: "calls/s" }, results).split("\n")).to.deep.equal([
      "job: a job",
      "  system   calls/s   lowest   highest   ours / this",
      "  ours       3,000    3,000     3,000          1.00",
      "  theirs     2,000    1,000     2,500          1.50",
      "",
    ]);
  });

  it("answers an unknown workload with the known ones", async () => {
    const { code, stdout, stderr } = await failureOf(bench("--only", "request-65"));
    expect({ code, stdout }).to.deep.equal({ code: 1, stdout: "" });
    expect(stderr).to.match(/request-65.*request-1, request-64, /);
  });

  // Workers share the harness's standard error, so the run's pipes close only once all have ended.
  it("runs every system, prints nothing but the JSON, and ends its workers", async () => {
    const figures = JSON.parse((await bench("--only", "request-64", "--seconds", "0.2", "--json")).stdout);
    expect(figures).to.have.all.keys("request-64");
    expect(figures["request-64"]).to.have.all.keys("spotwire", "moleculer", "nats", "grpc", "zeromq");
    for (const figure of Object.values(figures["request-64"])) expect(figure).to.be.above(0);
  });

  it("runs the broadcast beside bare ws", async () => {
    const { broadcast } = JSON.parse(
      (await bench("--only", "broadcast", "--seconds", "0.1", "--json")).stdout,
    );
    expect(broadcast).to.have.all.keys("spotwire", "ws");
    for (const figure of Object.values(broadcast)) expect(figure).to.be.above(0);
  });

  it("runs the workloads on objects, each on a Redis of its own", async () => {
    const names = ["actor-64", "activations", "multicast"];
    const figures = JSON.parse((await bench("--only", ...names, "--seconds", "0.1", "--json")).stdout);
    expect(figures).to.have.all.keys(names);
    expect(figures["actor-64"]).to.have.all.keys("spotwire", "channel");
    for (const figure of Object.values(figures).flatMap(Object.values)) expect(figure).to.be.above(0);
  });
});
