import { inspect } from "node:util";
import type { SessionClient } from "../../../ts-impl/src/client/options.js";
import { MAX_DELAY_MS } from "../../../ts-impl/src/core/clock.js";
import type { Host } from "../../../ts-impl/src/index.js";
import type { Cluster } from "../../../ts-impl/src/testing/cluster.js";
import type { End } from "../../../ts-impl/src/testing/connections.js";
import { Machine } from "../../../ts-impl/src/testing/machine.js";
import type { Dice } from "../dice.js";
import { Violation } from "../target.js";
import { Door, Echo, FRIEND, OBJECT_SERVER, Player, Room, SUBJECT } from "./application.js";

const BYSTANDER = "a bystander";

/** A real timer fires at once if its delay is NaN or too long for it, which the cluster's clock would not show. */
export function watchTimers(machine: Machine): void {
  const setTimeout = machine.setTimeout.bind(machine);
  machine.setTimeout = (callback, ms) => {
    if (ms <= MAX_DELAY_MS) return setTimeout(callback, ms);
    // Not thrown, since the caller might catch it.
    void Promise.reject(new RangeError(`a timer was set for ${ms} ms`));
    return setTimeout(callback, 1);
  };
}

/** The host under test, with a well-behaved peer and a well-behaved client that must notice nothing. */
export class Stage {
  host!: Host;
  private friend!: Host;
  private client!: SessionClient<typeof Door.methods>;
  private readonly outside: Machine;
  private probes = 0;

  constructor(
    readonly cluster: Cluster,
    private readonly dice: Dice,
  ) {
    this.outside = new Machine("rogue", cluster.clock);
  }

  async start(): Promise<void> {
    const { cluster } = this;
    const host = (this.host = await cluster.add("subject", SUBJECT));
    watchTimers(cluster.machines.get("subject")!);
    this.friend = await cluster.add("friend", FRIEND);
    for (const id of ["room", BYSTANDER]) await cluster.clock.until(host.spots.getOrCreate(Room, id));
    await cluster.clock.until(host.actors.getOrCreate(Player, "ann"));
    this.client = await cluster.connect("subject", { contract: Door, token: BYSTANDER, reconnect: false });
  }

  /** Moves the host's objects to another, so that it forwards what comes for them. */
  async relocate(): Promise<void> {
    await this.cluster.add("heir", OBJECT_SERVER);
    watchTimers(this.cluster.machines.get("heir")!);
    await this.cluster.clock.until(this.host.relocate());
  }

  /** A connection in memory, to one of the host's ports. */
  dial(url: string, message: (bytes: Uint8Array) => void): End {
    return this.cluster.connections.dial(this.outside, Number(new URL(url).port), { message, closed() {} });
  }

  /** Lets the host act on an input, now and then for long enough that its timers fire, and then asks it something. */
  async settle(): Promise<void> {
    await this.cluster.clock.advance(this.dice.oneIn(100) ? 6_000 : 5);
    await this.probe();
  }

  /** What has been left behind must not keep the host from its timers, from answering, or from stopping. */
  async close(): Promise<void> {
    const { cluster } = this;
    await cluster.clock.advance(31_000);
    for (let way = 0; way < 3; way++) await this.probe();
    this.client.close();
    await cluster.drain("subject");
    await cluster.close();
  }

  private async probe(): Promise<void> {
    const { friend, client, host, cluster } = this;
    const number = this.probes++;
    const callee = [friend.channel(Echo), friend.spot(Room, BYSTANDER), client.call][number % 3]!;
    const answer = await cluster.clock.until(callee.ask(number)).catch((error: unknown) => error);
    if (answer !== number) throw new Violation("isolation", `a bystander's call gave ${inspect(answer)}`);
    // A link that ended and was dialed again would answer too.
    const { rid } = friend.mesh("world");
    const lost = cluster.logs
      .splice(0)
      .find(
        ({ fields }) =>
          fields.event === "peerLost" && [rid, host.mesh("world").rid].includes(fields.rid as string),
      );
    if (lost) throw new Violation("isolation", `a bystander's link ended: ${inspect(lost)}`);
  }
}
