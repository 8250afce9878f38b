import { Cluster } from "../../ts-impl/src/testing/cluster.js";
import { ACTOR_LIMIT, application, observe, type After } from "./application.js";
import { Dice } from "./dice.js";
import { History } from "./history.js";
import { Workload } from "./workload.js";

/** The hosts of one simulated run, each with its calls. */
export class Fleet {
  readonly cluster: Cluster;
  readonly dice: Dice;
  readonly history: History;
  /** All that it has ever had. */
  readonly members: Workload[] = [];
  /** What resumes each host that is stalled. */
  readonly stalls = new Map<string, () => void>();

  constructor(seed: number) {
    const cluster = (this.cluster = new Cluster(seed));
    this.dice = new Dice(cluster.random);
    this.history = new History(
      {
        now: () => cluster.clock.now(),
        isRunning: (name) => this.isRunning(name),
        holdsLease: (name) => cluster.hosts[name]!.snapshot().leaseHeld === true,
      },
      ACTOR_LIMIT,
    );
  }

  get running(): Workload[] {
    return this.members.filter(({ name }) => this.isRunning(name));
  }

  /** One that is at work. */
  pick(): Workload | undefined {
    return this.dice.pick(
      this.running.filter(({ name, host }) => host.state === "Serving" && !this.stalls.has(name)),
    );
  }

  async add(): Promise<void> {
    const { cluster, dice, history } = this;
    const name = `h${this.members.length}`;
    const after: After = (ms, callback) => cluster.machines.get(name)!.setTimeout(callback, ms);
    // The lease's margin allows a clock to be a fifth slow.
    const host = cluster.create(name, application(name, history, after), dice.pick([1, 1, 0.9, 1.1]));
    host.events.subscribe((event) => observe(name, history, event));
    const member = new Workload(name, host, history, dice, { now: () => cluster.clock.now(), after });
    this.members.push(member);
    await member.track("start", host.start());
  }

  private isRunning(name: string): boolean {
    return !this.cluster.machines.get(name)!.crashed && this.cluster.hosts[name]!.state !== "Stopped";
  }
}
