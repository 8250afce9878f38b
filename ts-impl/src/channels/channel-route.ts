import type { Call } from "../calls/call.js";
import { Waitlist } from "../calls/waitlist.js";
import { notRun } from "../core/errors.js";
import type { MeshNode } from "../mesh/mesh-node.js";
import type { Peer } from "../mesh/peer.js";
import { HostState } from "../wire/generated/handshake.js";
import { RoundRobin } from "./round-robin.js";

/** CH-2. */
const ELIGIBLE_STATES: readonly HostState[] = [HostState.Serving, HostState.Relocating, HostState.Relocated];

/** The peer's weight for the channel's calls, or for its events; 0 if it takes none. */
function weightIn({ info }: Peer, channel: string, events = false): number {
  const entry = info.channels?.find(({ name }) => name === channel);
  return entry && (events || !entry.eventsOnly) ? entry.weight : 0;
}

export function isEligible(peer: Peer, channel: string, events = false): boolean {
  return ELIGIBLE_STATES.includes(peer.info.state) && weightIn(peer, channel, events) > 0;
}

/** Select-one for one channel. */
export class ChannelRoute {
  readonly waiting = new Waitlist((call) =>
    notRun(
      "Unavailable",
      `${call.label} was not sent: no ready node serves that channel with a weight above 0`,
    ),
  );
  private readonly selector = new RoundRobin<Peer>();
  private stale = true;

  constructor(
    readonly node: MeshNode,
    private readonly channel: string,
  ) {
    node.watch(() => {
      this.stale = true;
      for (const call of this.waiting) {
        const peer = this.select();
        if (!peer) return;
        peer.submit(call);
      }
    });
  }

  submit(call: Call): void {
    const peer = this.select();
    if (peer) peer.submit(call);
    else call.wait(this.waiting);
  }

  private select(): Peer | undefined {
    if (this.stale) {
      const { node, channel } = this;
      const eligible = [node.local, ...node.peers].filter((peer) => isEligible(peer, channel));
      // SD-5: work that the host has accepted may depend on a channel that only it serves.
      if (eligible.length === 0 && node.draining && weightIn(node.local, channel) > 0)
        eligible.push(node.local);
      this.selector.offer(eligible.map((value) => ({ value, weight: weightIn(value, channel) })));
      this.stale = false;
    }
    return this.selector.next();
  }
}
