import { expect } from "chai";
import { faultNamed, faults } from "#conformance/faults/catalogue.js";
import { wrap } from "#conformance/faults/fault.js";
import { casesOf, trial } from "#conformance/faults/trial.js";
import { loadCases, PROFILES } from "#conformance/runner/cases.js";
import { rules } from "#conformance/runner/rules.js";
import { REFERENCE } from "#conformance/runner/run.js";
import { fake } from "./support/helpers.js";

describe("deliberate faults", () => {
  const fault = faultNamed("ignores-weights");
  let all, cases;
  before(() => {
    all = loadCases();
    cases = all.filter(({ id }) => id === "mesh/channels/shares-calls-by-weight");
  });

  it("are at least 30, with different names and at least two in each profile", () => {
    expect(new Set(faults.map(({ name }) => name)).size)
      .to.equal(faults.length)
      .and.be.at.least(30);
    for (const profile of PROFILES)
      expect(faults.filter((one) => one.profile === profile).length, profile).to.be.at.least(2);
  });

  it("each break a rule of the spec that has cases in their profile", () => {
    const unfounded = faults.filter((one) => !rules.has(one.rule) || casesOf(one, all).length === 0);
    expect(unfounded.map(({ name }) => name)).to.deep.equal([]);
  });

  it("fail to load when the method that they wrap is gone", () => {
    expect(() => wrap(class Peer {}, "submit", () => {})).to.throw('Peer has no method or getter "submit"');
  });

  it("are caught by a case that is named", async () => {
    const { outcome, detail } = await trial(fault, cases);
    expect(outcome).to.equal("caught");
    expect(detail).to.include(cases[0].id);
  });

  it("survive if they do no harm", async () => {
    expect(await trial(fault, cases, { command: REFERENCE })).to.include({ outcome: "survived" });
  });

  for (const [how, command, words] of [
    ["crashes", fake("crashing"), "out of cheese"],
    ["does not start", [process.execPath, "-e", "process.exit(4)"], "exited with code 4"],
  ]) {
    it(`are not caught by an adapter that ${how}`, async () => {
      const { outcome, detail } = await trial(fault, cases, { command });
      expect(outcome).to.equal("inconclusive");
      expect(detail).to.include(words);
    });
  }

  it("are not caught by a case that fails without them too", async () => {
    const { outcome, detail } = await trial(fault, [{ ...cases[0], steps: [{ check: 1, gives: 2 }] }]);
    expect(outcome).to.equal("inconclusive");
    expect(detail).to.include("with no fault too");
  });
});
