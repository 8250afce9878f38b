import { expect } from "chai";
import { setTimeout as pause } from "node:timers/promises";
import { contract, generateTrustProfile, memoryStore, oneWay, subscribe } from "spotwire";
import { rotationSteps } from "#runtime/transport/trust.js";
import {
  afterTest,
  Echo,
  endpointOf,
  eventsOf,
  faultsOf,
  makeHost,
  peersOf,
  range,
  serveEcho,
  startHost,
  until,
} from "../support/hosts.js";
import { startForwarder } from "../support/processes.js";

const News = contract("news", { told: oneWay() });
const PLACES = range(4);
/** Places 0 and 1 serve or publish. Places 2 and 3 call or subscribe. */
const serves = (place) => place < 2;

/** Each gives a host's config from its place, and the servers' addresses (undefined with a store). */
const TOPOLOGIES = {
  "a mesh": ({ place, trust, servers }) => ({
    meshes: [
      {
        name: "world",
        trust,
        peers: servers,
        channels: [serves(place) ? serveEcho({ echo: () => place }) : Echo],
      },
    ],
  }),
  "a ClientServer channel": ({ place, trust, servers }) =>
    serves(place)
      ? { servers: [{ service: serveEcho({ echo: () => place }), trust }] }
      : { clients: [{ contract: Echo, trust, servers }] },
  fanout: ({ place, trust, servers, hear }) =>
    serves(place)
      ? { publishers: [{ contract: News, trust }] }
      : { subscribers: [{ service: subscribe(News, { told: hear }), trust, publishers: servers }] },
};

function addressOf(host, topology) {
  return topology === "a mesh" ? endpointOf(host) : host.endpointOf(topology === "fanout" ? News : Echo);
}

function sharedProfile() {
  const trust = generateTrustProfile("prod");
  return PLACES.map(() => trust);
}

function profileEach() {
  const all = PLACES.map(() => generateTrustProfile("prod"));
  return all.map((trust) => ({ ...trust, allow: all.map(({ publicKey }) => publicKey) }));
}

/** Four hosts under load, each of which can be replaced by one with another profile. */
async function site(topology, finding, keysOf) {
  const store = finding === "discovery" ? memoryStore() : undefined;
  // A forwarder is an address that outlives a host, and that no other process can take meanwhile.
  const ports = [0, 0];
  const doors = await Promise.all([0, 1].map((place) => startForwarder(() => ports[place])));
  const faults = [];
  const members = [];
  const listed = (place) => ({ endpoint: doors[place].endpoint, publicKey: keysOf(place) });

  async function start(place, trust) {
    const member = { heard: [0, 0], last: new Map(), busy: true };
    const hear = (ctx, [from, run, n]) => {
      if (n !== (member.last.get(run) ?? n - 1) + 1) faults.push(`${place} missed an event of ${from}`);
      member.last.set(run, n);
      member.heard[from]++;
    };
    const servers = store ? undefined : [0, 1].filter((other) => other !== place).map(listed);
    member.host = makeHost({ store, ...TOPOLOGIES[topology]({ place, trust, servers, hear }) });
    await member.host.start();
    return member;
  }

  function load(place, member) {
    const { host } = member;
    const run = Math.random();
    const calls = {
      async publish(n) {
        await host.fanout(News).told([place, run, n]);
        // Publishing waits for nobody, so this is what paces it.
        await pause(1);
      },
      request: async () => member.heard[await host.channel(Echo).echo()]++,
    };
    const fanout = topology === "fanout";
    const loop = async (call) => {
      for (let n = 0; member.busy; n++) await call(n).catch((error) => faults.push(error.message));
    };
    const loops = fanout
      ? serves(place)
        ? [calls.publish]
        : []
      : serves(place)
        ? []
        : range(4).fill(calls.request);
    const running = Promise.all(loops.map(loop));
    member.rest = () => ((member.busy = false), running);
    afterTest(member.rest);
  }

  /** Every caller is answered by both servers, or every subscriber hears both publishers. */
  async function whole() {
    const callers = members.slice(2);
    for (const member of callers) member.heard = [0, 0];
    await until(() => callers.every(({ heard }) => heard.every((count) => count >= 3)));
  }

  async function replace(place, trust) {
    await members[place]?.rest();
    await members[place]?.host.drain();
    ports[place] = 0;
    const { host } = (members[place] = await start(place, trust));
    if (serves(place)) ports[place] = Number(new URL(addressOf(host, topology)).port);
    load(place, members[place]);
  }

  return { faults, members, start, whole, replace };
}

describe("changing keys", () => {
  for (const topology of Object.keys(TOPOLOGIES)) {
    for (const [keys, profilesOf, finding] of [
      ["one shared profile", sharedProfile, "discovery"],
      ["one shared profile", sharedProfile, "listed peers"],
      ["a key pair on each host", profileEach, "discovery"],
      ["a key pair on each host", profileEach, "listed peers"],
      ["a key pair on each host", profileEach, "peers listed with their keys"],
    ]) {
      it(`fails no call of ${topology}, with ${keys} and ${finding}, and then refuses the old keys`, async () => {
        const old = profilesOf();
        const steps = rotationSteps(old);
        let step = -1;
        const keysOf = (place) => {
          if (!finding.includes("their keys")) return undefined;
          const [before, after] = [old[place].publicKey, steps[place][2].publicKey];
          return step < 0 ? before : step < 2 ? [before, after] : after;
        };
        const { faults, members, start, whole, replace } = await site(topology, finding, keysOf);
        for (const place of PLACES) await replace(place, old[place]);
        await whole();

        for (step = 0; step < 3; step++) {
          // In this order, a caller meets servers that are behind it, level with it and ahead of it.
          for (const place of [2, 0, 3, 1]) {
            await replace(place, steps[place][step]);
            await whole();
          }
        }
        expect(faults).to.deep.equal([]);
        for (const { rest } of members) await rest();

        // It has an old secret key, and knows every new public key.
        const stale = await start(2, steps[2][0]);
        const refusal = /not in (the other|this) node's trust.allow/;
        const witnesses = [stale, ...(topology === "a mesh" && finding === "discovery" ? members : [])];
        await until(() =>
          witnesses.some(({ host }) => host.seen.some(({ message }) => refusal.test(message))),
        );
        expect(stale.host.seen.filter(({ type, ready }) => type === "peerReady" || ready)).to.be.empty;
      });
    }
  }

  const [first, second, third] = range(3).map(() => generateTrustProfile("prod"));
  const allowing = (trust, ...others) => ({ ...trust, allow: others.map(({ publicKey }) => publicKey) });

  it("has the link by the end of start, and reports no failure, when the last key fits", async () => {
    const server = await startHost({ trust: allowing(third, first) });
    const client = await startHost({ trust: allowing(first, second, third), peers: [endpointOf(server)] });
    expect(peersOf(client)).to.have.length(1);
    expect(eventsOf(client, "linkFailed")).to.be.empty;
  });

  it("tries no other key than those that a peer is listed with", async () => {
    const server = await startHost({ trust: allowing(third, first) });
    const peers = [{ endpoint: endpointOf(server), publicKey: [first.publicKey, second.publicKey] }];
    const client = await startHost({ trust: allowing(first, second, third), peers });
    expect(eventsOf(client, "linkFailed")[0].message).to.contain("another public key");
    expect(peersOf(client)).to.be.empty;
  });

  it("reaches a server whose address is also in the store under another key, as after a crash", async () => {
    const store = memoryStore();
    const serverWith = (config) => makeHost({ store, servers: [{ service: serveEcho(), ...config }] });
    const server = serverWith({ trust: first });
    await server.start();
    await serverWith({ trust: second, advertise: server.endpointOf(Echo) }).start();
    const client = makeHost({ store, clients: [{ contract: Echo, trust: allowing(first, second) }] });
    await client.start();
    expect(await client.channel(Echo).echo(1)).to.equal(1);
  });

  it("refuses a list of keys that is empty, or has one that is not allowed", () => {
    const peers = [[], [first.publicKey, second.publicKey]].map((publicKey) => ({
      endpoint: "tcp://127.0.0.1:1",
      publicKey,
    }));
    expect(faultsOf({ meshes: [{ name: "world", trust: first, peers }] })).to.have.keys(
      "meshes[0].peers[0].publicKey",
      "meshes[0].peers[1].publicKey",
    );
  });
});
