import { expect } from "chai";
import { Run } from "#tools/simulate/run.js";
import { breakMember, BREAKS } from "./support/breaks.js";

async function play(seed) {
  const run = new Run(seed);
  await run.play().catch((error) => run.history.fail("recovery", String(error)));
  return run.history;
}

/** Seeds that once found a fault. */
const REGRESSIONS = [
  [33, "a message that was recalled for a move runs after a later one"],
  [99, "a recovery takes back an id whose release had landed"],
  [109, "a lost object's last hook never gives its gate back"],
  [351, "a node has no descriptor after the store is rolled back"],
  [9152, "a Marker that ran out of time at a follower lets its sender overtake"],
];

describe("the simulation", function () {
  this.timeout(120_000);

  it("finds nothing wrong in a fixed set of seeds", async () => {
    for (let seed = 1; seed <= 10; seed++) expect((await play(seed)).violations, `seed ${seed}`).to.be.empty;
  });

  for (const [seed, fault] of REGRESSIONS) {
    it(`does not find that ${fault}`, async () => expect((await play(seed)).violations).to.be.empty);
  }

  it("replays a seed exactly", async () => {
    const [first, second] = [await play(3), await play(3)];
    expect(first.trace.length).to.be.above(100);
    expect(second.trace).to.deep.equal(first.trace);
  });

  for (const [check, [likelySeed, owner, member, broken]] of Object.entries(BREAKS)) {
    it(`fails "${check}" when ${owner.name}.${member} is broken`, async () => {
      const mend = breakMember(owner, member, broken);
      try {
        for (let seed = likelySeed; seed < likelySeed + 200; seed++) {
          if ((await play(seed)).violations.some((violation) => violation.check === check)) return;
        }
        expect.fail("no seed showed it");
      } finally {
        mend();
      }
    });
  }
});
