import { expect } from "chai";
import { Lease } from "#runtime/location/lease.js";
import { Registry } from "#runtime/location/registry.js";
import { Durable } from "#runtime/objects/durable.js";
import { Follower } from "#runtime/objects/follower.js";
import { Letter } from "#runtime/objects/letter.js";
import { ObjectRouter } from "#runtime/objects/object-router.js";
import { ObjectServer } from "#runtime/objects/object-server.js";
import { Call } from "#runtime/calls/call.js";
import { Run } from "#tools/simulate/run.js";

async function play(seed) {
  const run = new Run(seed);
  await run.play().catch((error) => run.history.fail("recovery", String(error)));
  return run.history;
}

/** For each check: a seed to start looking from, a mechanism, and what it becomes when it is broken. */
const BREAKS = {
  "one owner": [11, Lease, "valid", () => ({ get: () => true })],
  "calls end": [
    1,
    Call,
    "fail",
    () => ({
      value() {
        this.end();
      },
    }),
  ],
  "at most once": [
    1,
    Follower,
    "forward",
    (forward) => ({
      value(letter) {
        forward.call(this, new Letter(letter.home, letter.slot, letter.delivery));
        forward.call(this, letter);
      },
    }),
  ],
  order: [
    80,
    ObjectRouter,
    "mark",
    (mark) => ({
      value(key, peer, flush) {
        return flush ? mark.call(this, key, peer, flush) : Promise.resolve(true);
      },
    }),
  ],
  linearizable: [2, Durable, "commit", () => ({ value: () => Promise.resolve() })],
  capacity: [2, ObjectServer, "capacityFor", () => ({ value: () => ({ kindLimit: 0, typeLimit: 0 }) })],
  recovery: [1, Registry, "sweep", () => ({ value() {} })],
};

/** Seeds that once found a fault. */
const REGRESSIONS = [
  [33, "a message that was recalled for a move runs after a later one"],
  [99, "a recovery takes back an id whose release had landed"],
  [109, "a lost object's last hook never gives its gate back"],
  [351, "a node has no descriptor after the store is rolled back"],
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

  for (const [check, [likelySeed, { prototype }, member, broken]] of Object.entries(BREAKS)) {
    it(`fails "${check}" when ${prototype.constructor.name}.${member} is broken`, async () => {
      const original = Object.getOwnPropertyDescriptor(prototype, member);
      Object.defineProperty(prototype, member, broken(original.value));
      try {
        for (let seed = likelySeed; seed < likelySeed + 200; seed++) {
          if ((await play(seed)).violations.some((violation) => violation.check === check)) return;
        }
        expect.fail("no seed showed it");
      } finally {
        Object.defineProperty(prototype, member, original);
      }
    });
  }
});
