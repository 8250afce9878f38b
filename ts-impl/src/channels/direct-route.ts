import type { Call } from "../calls/call.js";
import { Waitlist } from "../calls/waitlist.js";
import { notRun, type ErrorCode } from "../core/errors.js";
import type { MeshNode } from "../mesh/mesh-node.js";
import type { Peer } from "../mesh/peer.js";
import { ObjectRole } from "../wire/generated/handshake.js";
import { TargetKind } from "../wire/generated/message.js";

/** CH-6: calls to one RID, which wait if it is a member with no link at the moment. */
export class DirectRoute {
  private readonly waiting = new Map<string, Waitlist>();

  constructor(private readonly node: MeshNode) {
    node.watch(() => {
      for (const [rid, calls] of this.waiting) {
        const peer = node.peer(rid);
        if (peer) for (const call of calls) submitTo(peer, call);
      }
    });
  }

  submit(rid: string, call: Call): void {
    const peer = this.node.peer(rid);
    if (peer) submitTo(peer, call);
    // An object's owner is a member by the store's word.
    else if (call.frame.kind !== TargetKind.Node || this.node.expects(rid)) call.wait(this.waitlistFor(rid));
    else call.fail(notRun("NotFound", `mesh "${this.node.mesh}" has no node "${rid}"`));
  }

  failCalls(code: ErrorCode, cause: string): void {
    for (const calls of this.waiting.values()) calls.failAll(code, cause);
  }

  private waitlistFor(rid: string): Waitlist {
    let calls = this.waiting.get(rid);
    if (!calls) {
      calls = new Waitlist(
        (call) => notRun("Unavailable", `${call.label} was not sent: there is no link to ${rid}`),
        () => this.waiting.delete(rid),
      );
      this.waiting.set(rid, calls);
    }
    return calls;
  }
}

function submitTo(peer: Peer, call: Call): void {
  if (peer.info.role !== ObjectRole.Client || call.frame.kind !== TargetKind.Node) return peer.submit(call);
  call.fail(notRun("NotFound", `${peer.rid} is an object client, which takes no node direct calls`));
}
