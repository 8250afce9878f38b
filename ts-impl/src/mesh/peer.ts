import { costOf, type Call } from "../calls/call.js";
import { Delivery, type Origin } from "../calls/delivery.js";
import { PendingCalls } from "../calls/pending-calls.js";
import { Waitlist } from "../calls/waitlist.js";
import type { Environment } from "../core/environment.js";
import { notRun, type ErrorCode as CodeName } from "../core/errors.js";
import { overLimit } from "../core/settings.js";
import type { JobQueue } from "../execution/job-queue.js";
import { HostState, type Limits, type NodeInfo, type Update } from "../wire/generated/handshake.js";
import { ErrorCode, type Multicast, type Reply, type Routed } from "../wire/generated/message.js";
import type { Refusal } from "./admission.js";
import { Balance, CreditReturn } from "./credit.js";
import type { Traffic } from "./lanes.js";
import { applyUpdate } from "./node-state.js";

/** What a peer needs of its link. */
export interface PeerLink {
  readonly unreadBytes: number;
  /** Returns the frame's length. */
  send(body: Traffic): number;
  abort(refusal: Refusal): void;
}

/** Where a node's incoming messages go. */
export interface Inbox {
  readonly jobs: JobQueue;
  /** True if the call was queued; otherwise it has been refused. */
  deliver(delivery: Delivery): boolean;
  /** True if the event was queued for anyone. */
  multicast(frame: Multicast, cost: number): boolean;
}

/** The node that a peer belongs to. */
export interface PeerOwner {
  readonly inbox: Inbox;
  readonly draining: boolean;
  peerUpdated(peer: Peer): void;
}

/** The calls, replies and credit of one ready link. */
export class Peer implements Origin {
  sealed = false;
  private gone = false;
  private sealOwed = false;
  private readonly outbound: Balance;
  private readonly inbound: CreditReturn;
  private readonly pending = new PendingCalls();
  private readonly waiting = new Waitlist(
    (call) =>
      notRun(
        "DeadlineExceeded",
        `${call.label} was not sent: ${this.rid} gave no credit within the send timeout`,
      ),
    // Later, because the last call leaves the list just before its frame is sent.
    () => this.sealOwed && this.env.clock.defer(() => this.sendSeal()),
  );

  constructor(
    private readonly env: Environment,
    private readonly link: PeerLink,
    public info: NodeInfo,
    private readonly limits: Limits,
    private readonly owner: PeerOwner,
  ) {
    this.outbound = new Balance(limits.windowBytes);
    this.inbound = new CreditReturn(env.limits.windowBytes);
  }

  get rid(): string {
    return this.info.rid;
  }

  get load(): { creditBytes: number; waitingCalls: number; pendingRequests: number } {
    return {
      creditBytes: this.outbound.bytes,
      waitingCalls: this.waiting.size,
      pendingRequests: this.pending.size,
    };
  }

  submit(call: Call): void {
    const excess = this.excess("message", call.frame.payload);
    if (excess) call.fail(notRun("CapacityExceeded", excess));
    else if (this.outbound.available && this.waiting.size === 0) this.transmit(call);
    else call.wait(this.waiting);
  }

  reply(reply: Reply): void {
    if (this.gone)
      return this.env.monitor.drop("callerGone", `a reply to ${this.rid} came after its link had ended`);
    const { unreadBytes } = this.link;
    const cap = this.env.limits.unreadBytes;
    let message = this.excess("reply", reply.payload);
    if (unreadBytes > cap) {
      message = overLimit(`the backlog of replies to ${this.rid}`, unreadBytes, "limits.unreadBytes", cap);
      if (unreadBytes > 2 * cap) return this.link.abort({ reason: "Timeout", message });
    }
    const failure = message && {
      code: ErrorCode.CapacityExceeded,
      notRun: reply.failure?.notRun ?? false,
      message,
    };
    this.link.send({ type: "Reply", value: failure ? { callId: reply.callId, format: 0, failure } : reply });
  }

  sendUpdate({ generation, revision, state, channels }: NodeInfo): void {
    this.link.send({ type: "Update", value: { generation, revision, state, channels } });
  }

  /** SD-3: call it when the peer's state is new. */
  noteState(previous: HostState | undefined): void {
    if (this.info.state !== HostState.Draining || previous === HostState.Draining) return;
    this.sealOwed = true;
    this.sendSeal();
  }

  readonly receive = (body: Traffic, length: number): void => {
    switch (body.type) {
      case "Routed":
        if (this.charge(body.value, length)) this.settle(this.deliver(body.value, length), length);
        return;
      case "Multicast":
        if (this.charge(body.value, length))
          this.settle(this.owner.inbox.multicast(body.value, costOf(length)), length);
        return;
      case "Reply":
        if (this.fits(body.value)) this.pending.answer(body.value);
        return;
      case "Credit":
        return this.credited(body.value.bytes);
      case "Update":
        return this.updated(body.value);
      case "Sealed":
        this.sealed = this.owner.draining;
        return this.env.progress.notify();
    }
  };

  /** LK-9. */
  end(cause: string): void {
    this.gone = true;
    this.failCalls("Unavailable", cause);
  }

  failCalls(code: CodeName, cause: string): void {
    this.waiting.failAll(code, cause);
    this.pending.failAll(code, cause);
  }

  private transmit(call: Call): void {
    call.accept(this.pending);
    this.outbound.spend(costOf(this.link.send({ type: "Routed", value: call.frame })));
  }

  private deliver(frame: Routed, length: number): boolean {
    // SD-8: while the link closes, a send is still worth handling, but a request could not be answered.
    if (this.gone && frame.callId !== 0) return false;
    return this.owner.inbox.deliver(new Delivery(this.env, this, frame, length));
  }

  /** CL-3. */
  private excess(what: string, payload: Uint8Array | undefined): string | undefined {
    const bytes = payload?.length ?? 0;
    const { messageBytes } = this.env.limits;
    if (bytes > messageBytes) return overLimit(what, bytes, "limits.messageBytes", messageBytes);
    if (bytes <= this.limits.messageBytes) return undefined;
    return overLimit(what, bytes, `limits.messageBytes of ${this.rid}`, this.limits.messageBytes);
  }

  /** FR-8. */
  private fits({ payload }: { payload?: Uint8Array | undefined }): boolean {
    const { messageBytes } = this.env.limits;
    if (!payload || payload.length <= messageBytes) return true;
    return this.malformed(overLimit("a payload", payload.length, "limits.messageBytes", messageBytes));
  }

  private charge(frame: Routed | Multicast, length: number): boolean {
    if (!this.inbound.available) return this.malformed("a message was sent with no credit");
    this.inbound.spend(costOf(length));
    return this.fits(frame);
  }

  private settle(queued: boolean, length: number): void {
    const { jobs } = this.owner.inbox;
    if (!queued || !jobs.paused) return this.sendCredit(this.inbound.fallDue(costOf(length)));
    this.inbound.withhold(costOf(length));
    jobs.onResume(this.resume);
  }

  private readonly resume = (): void => this.sendCredit(this.inbound.resume());

  private sendCredit(bytes: number): void {
    if (bytes > 0 && !this.gone) this.link.send({ type: "Credit", value: { bytes } });
  }

  private credited(bytes: number): void {
    if (!this.outbound.grant(bytes)) return void this.malformed("more credit came back than was spent");
    for (const call of this.waiting) {
      if (!this.outbound.available) return;
      this.transmit(call);
    }
  }

  private updated(update: Update): void {
    const previous = this.info;
    const info = applyUpdate(previous, update);
    if (typeof info === "string") return void this.malformed(info);
    if (info === previous || this.gone) return;
    this.info = info;
    this.owner.peerUpdated(this);
    this.noteState(previous.state);
  }

  private sendSeal(): void {
    if (!this.sealOwed || this.waiting.size > 0 || this.gone) return;
    this.sealOwed = false;
    this.link.send({ type: "Sealed", value: {} });
  }

  private malformed(message: string): false {
    this.link.abort({ reason: "ProtocolError", message });
    return false;
  }
}
