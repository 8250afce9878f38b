import type { Machine } from "./machine.js";
import type { VirtualTime } from "./virtual-time.js";

/** Something that can be cut off: a host's machine, the store or a client. */
export type Party = Pick<Machine, "name" | "receive">;

/** One direction of a connection. Like TCP, it keeps order, and a partition delays what is sent and loses none of it. */
export class Wire {
  private readonly queue: (() => void)[] = [];
  private moving = false;

  constructor(
    private readonly network: Network,
    private readonly from: Party,
    private readonly to: Party,
  ) {}

  send(deliver: () => void): void {
    this.queue.push(deliver);
    this.move();
  }

  readonly move = (): void => {
    const { network, from, to } = this;
    if (this.moving) return;
    this.moving = true;
    network.time.after(network.delay(), () => {
      this.moving = false;
      if (network.isCut(from.name, to.name)) return void network.blocked.add(this);
      // Each is an event of its own, as if read by a call of its own.
      for (const deliver of this.queue.splice(0)) network.time.after(0, () => to.receive(deliver));
    });
  };
}

/** Who can reach whom, and how soon. */
export class Network {
  /** How long the next delivery takes. */
  delay = (): number => 0;
  readonly blocked = new Set<Wire>();
  private readonly cuts = new Set<string>();

  constructor(readonly time: VirtualTime) {}

  isCut(from: string, to: string): boolean {
    return this.cuts.size > 0 && this.cuts.has(JSON.stringify([from, to]));
  }

  cut(from: string, to: string): void {
    this.cuts.add(JSON.stringify([from, to]));
  }

  heal(): void {
    this.cuts.clear();
    for (const wire of this.blocked) wire.move();
    this.blocked.clear();
  }
}
