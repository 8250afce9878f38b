import { SpotwireError, type Client, type Host } from "spotwire";
import { Cluster } from "../../ts-impl/src/testing/cluster.js";
import { STORE } from "../../ts-impl/src/testing/remote-store.js";
import { Account, ACTOR_LIMIT, application, Order, Player, Room, type Work } from "./application.js";
import { History } from "./history.js";

const CHAOS_MS = 40_000;
const BURSTS = 50;
/** Long enough for every timeout, lease, ban and sweep to have run its course. */
const SETTLE_MS = 80_000;

const ids = (prefix: string, count: number): string[] =>
  Array.from({ length: count }, (_, number) => `${prefix}${number}`);
const ROOMS = ids("room", 2);
const OBJECTS = [
  ...ids("player", 5).map((id) => ({ id, contract: Player, kind: "actor" as const })),
  ...ids("account", 3).map((id) => ({ id, contract: Account, kind: "actor" as const })),
  ...ROOMS.map((id) => ({ id, contract: Room, kind: "spot" as const })),
  ...ids("order", 2).map((id) => ({ id, contract: Order, kind: "spot" as const })),
];
type Subject = (typeof OBJECTS)[number];

const keyOf = ({ kind, id }: Subject): string => `${kind} ${id}`;
const isDurable = ({ contract }: Subject): boolean => contract === Account || contract === Order;

function clientOf(host: Host, { id, contract, kind }: Subject): Client<typeof Player.methods> {
  return contract === Order ? host.instance(contract, id) : host[kind](contract, id);
}

async function ensure(host: Host, { id, contract, kind }: Subject): Promise<void> {
  if (contract !== Order) await host[`${kind}s`].getOrCreate(contract, id);
}

/** One cluster, taken through random work and random faults. The seed decides all of it. */
export class Run {
  readonly history: History;
  private readonly cluster: Cluster;
  private readonly calls = new Set<{ host: string; what: string }>();
  private readonly stalls = new Map<string, () => void>();
  private hostCount = 0;
  private calm = false;

  constructor(seed: number) {
    this.cluster = new Cluster(seed);
    this.history = new History(this.cluster, ACTOR_LIMIT);
  }

  async play(): Promise<void> {
    const { cluster } = this;
    const { clock, network } = cluster;
    const slowest = this.pick([0, 2, 20, 100]);
    network.delay = () => slowest * this.chance() ** 3;
    await clock.until(Promise.all(Array.from({ length: this.pick([3, 4, 5, 6, 7]) }, () => this.addHost())));
    await clock.until(Promise.allSettled(OBJECTS.map((subject) => ensure(this.pickHost()![1], subject))));

    const faults = this.faults().filter(() => this.chance() < 0.5);
    const faultTimes = Array.from(
      { length: faults.length > 0 ? this.pick([2, 4, 8]) : 0 },
      () => this.chance() * CHAOS_MS,
    );
    for (const at of faultTimes) {
      clock.after(at, () => this.pick(faults)());
      // Most races are between a fault and work that is under way.
      for (let burst = 0; burst < 3; burst++)
        clock.after(at + (this.chance() - 0.3) * 10 * (slowest + 1), () => this.burst());
    }
    for (let burst = 0; burst < BURSTS; burst++) clock.after(this.chance() * CHAOS_MS, () => this.burst());
    await clock.advance(CHAOS_MS);

    this.calm = true;
    this.history.note("the faults stop");
    cluster.mishap = () => undefined;
    cluster.heal();
    for (const resume of this.stalls.values()) resume();
    await clock.advance(SETTLE_MS);
    await this.checkRecovery();
  }

  private chance(): number {
    return this.cluster.random.fraction();
  }

  private pick<T>(items: readonly T[]): T {
    return items[Math.floor(this.chance() * items.length)]!;
  }

  private get running(): [string, Host][] {
    const { hosts, machines } = this.cluster;
    return Object.entries(hosts).filter(
      ([name, { state }]) => state !== "Stopped" && !machines.get(name)!.crashed,
    );
  }

  private pickHost(): [string, Host] | undefined {
    return this.pick(
      this.running.filter(([name, { state }]) => state === "Serving" && !this.stalls.has(name)),
    );
  }

  private async addHost(): Promise<void> {
    const { cluster, history } = this;
    const name = `h${this.hostCount++}`;
    // The lease's margin allows a clock to be a fifth slow.
    const host = cluster.create(
      name,
      application(name, history, () => cluster.machines.get(name)!),
      this.pick([1, 1, 0.9, 1.1]),
    );
    host.events.subscribe((event) => {
      if (event.type === "peerLost" && event.reason !== "Goodbye") history.lastBreakAt = cluster.clock.now();
      if (event.type === "peerLost") history.note(`${name} has lost a peer: ${event.reason}`, "links");
      if (event.type === "dropped") history.note(`${name} dropped ${event.message}`, "drops");
      if (event.type === "lease")
        history.note(`${name} ${event.held ? "has its lease again" : "has no good lease"}`);
    });
    await this.track(name, "start", host.start());
  }

  /** A failure is a fine end for a call, so long as it is one of ours. */
  private async track<Result>(
    host: string,
    what: string,
    call: Promise<Result>,
    subject?: string,
  ): Promise<Result | undefined> {
    const entry = { host, what };
    this.calls.add(entry);
    try {
      return await call;
    } catch (error) {
      if (!(error instanceof SpotwireError))
        this.history.fail("calls end", `${what} on ${host} threw ${String(error)}`);
      this.history.note(`${what} on ${host} failed: ${String(error)}`, subject);
      return undefined;
    } finally {
      this.calls.delete(entry);
    }
  }

  /** A few calls from one host to one object, close together. */
  private burst(): void {
    const [name, host] = this.pickHost() ?? [];
    if (!name || !host) return;
    const subject = this.pick(OBJECTS);
    const key = keyOf(subject);
    const roll = this.chance();
    if (roll < 0.2) return void this.track(name, `getOrCreate ${key}`, ensure(host, subject), key);
    if (roll < 0.25 && !isDurable(subject)) {
      return void this.track(
        name,
        `destroy ${key}`,
        host[`${subject.kind}s`].destroy(subject.contract, subject.id),
        key,
      );
    }
    const gapMs = this.pick([0, 1, 10, 60]);
    for (let index = 0; index < 5; index++) {
      this.cluster.machines.get(name)!.setTimeout(() => void this.call(name, host, subject), index * gapMs);
    }
  }

  private async call(sender: string, host: Host, subject: Subject): Promise<void> {
    const { history } = this;
    const key = keyOf(subject);
    const number = history.tick();
    const work: Work = {
      sender,
      number,
      sentAt: this.cluster.clock.now(),
      busyMs: this.pick([0, 0, 0, 5, 300]),
    };
    const client = clientOf(host, subject);
    if (this.chance() < 0.5) {
      const join = this.chance() < 0.4 ? this.pick([...ROOMS, ""]) : undefined;
      return void this.track(sender, `send #${number}`, client.tell({ ...work, join }), key);
    }
    const position = await this.track(sender, `request #${number}`, client.ask(work), key);
    if (position !== undefined && isDurable(subject))
      history.acknowledged(key, { number, position, began: number, ended: history.tick() });
  }

  private faults(): (() => void)[] {
    const { cluster, history } = this;
    const { clock, store } = cluster;
    const lasting = (end: () => void): unknown =>
      clock.after(this.pick([200, 3_000, 14_000, 20_000, 35_000]), () => this.calm || end());
    const onHost = (verb: string, action: (name: string, host: Host) => unknown) => (): void => {
      const [name, host] = this.pickHost() ?? [];
      if (!name || !host) return;
      history.note(`${verb} ${name}`);
      action(name, host);
    };
    const cut = (these: string[], those: string[], oneWay: boolean): void => {
      history.note(`cut ${these.join()} ${oneWay ? "to" : "from"} ${those.join()}`);
      cluster.partition(these, those, { oneWay });
      lasting(() => (history.note("heal"), cluster.heal()));
    };
    const lose = (how: string, data?: ReturnType<typeof store.snapshot>): void => {
      history.note(`the store ${how}`);
      history.dataLost = true;
      store.replace(data);
    };
    const names = (): string[] => this.running.map(([name]) => name);
    const drain = onHost("drain", (name, host) =>
      this.addHost().then(() => this.track(name, "drain", host.drain())),
    );
    return [
      drain,
      drain,
      onHost("crash", (name) => (cluster.crash(name), this.addHost())),
      onHost("stall", (name) => {
        const resume = cluster.stall(name);
        const end = (): void => void (this.stalls.delete(name), history.note(`resume ${name}`), resume());
        this.stalls.set(name, end);
        lasting(end);
      }),
      () => {
        const parties = [...names(), STORE];
        const these = parties.filter(() => this.chance() < 0.4);
        cut(
          these,
          parties.filter((party) => !these.includes(party)),
          this.chance() < 0.5,
        );
      },
      () => cut([STORE], names(), false),
      () => {
        history.note("the store loses replies, and writes land late");
        cluster.mishap = () => this.pick(["replyLost", "late", undefined, undefined, undefined] as const);
        lasting(() => (cluster.mishap = () => undefined));
      },
      () => {
        if (this.chance() < 0.4) return lose("is wiped");
        const earlier = store.snapshot();
        clock.after(this.pick([5, 500, 5_000]), () => this.calm || lose("is rolled back", earlier));
      },
    ];
  }

  private async checkRecovery(): Promise<void> {
    const { cluster, history } = this;
    const { clock, machines } = cluster;
    for (const { host, what } of this.calls)
      if (!machines.get(host)!.crashed) history.fail("calls end", `${what} on ${host} never ended`);
    while (this.running.length < 3) await clock.until(this.addHost());

    for (const subject of OBJECTS) {
      const [, host] = this.pickHost()!;
      const list = ensure(host, subject).then(() => clientOf(host, subject).list());
      await clock.until(list).then(
        (numbers) => isDurable(subject) && history.checkList(keyOf(subject), numbers),
        (error: unknown) =>
          history.fail("recovery", `${keyOf(subject)} does not answer: ${String(error)}`, keyOf(subject)),
      );
    }
    await clock.advance(10_000);
    const owners = cluster.store.snapshot().owners.size;
    const expected = history.alive.length + this.running.length;
    if (owners !== expected)
      history.fail("recovery", `the store has ${owners} owners, for ${expected} objects and Entry Spots`);
    for (const [name, host] of this.running) {
      const { jobQueue, meshes } = host.snapshot();
      if (jobQueue.bytes > 0) history.fail("recovery", `${name} still has ${jobQueue.bytes} bytes queued`);
      if (meshes[0]!.peers.length !== this.running.length - 1)
        history.fail("recovery", `${name} has ${meshes[0]!.peers.length} peers`);
    }

    await cluster.close();
    await clock.advance(1_000);
    for (const machine of [...machines.values()].filter(({ crashed }) => !crashed)) {
      const [timers, ends] = [machine.timers.size, cluster.connections.endsOf(machine).size];
      if (timers + ends > 0)
        history.fail(
          "recovery",
          `${machine.name} has stopped, with ${timers} timers and ${ends} connections left`,
        );
    }
    for (const { host, at, level, message, fields } of cluster.logs) {
      if (level === "error")
        history.fail("recovery", `${host} logged at ${at.toFixed(1)} ms "${message}": ${String(fields.err)}`);
    }
  }
}
