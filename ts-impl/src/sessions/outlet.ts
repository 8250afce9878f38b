import type { Call } from "../calls/call.js";
import { Waitlist } from "../calls/waitlist.js";
import { packetOf } from "../client/packets.js";
import { notRun } from "../core/errors.js";
import { overLimit } from "../core/settings.js";
import type { ClientConnection } from "./connection.js";

/** Hears that a client is not keeping up. */
export interface OutletOwner {
  slow(unsentBytes: number): void;
  overflowed(message: string): void;
}

/** What holding a packet costs besides its bytes. */
const ENTRY_BYTES = 64;

/** SS-16, SS-23: a session's one way out, in order. What a congested connection should not be given waits here. */
export class Outlet {
  /** By the key under which a newer packet replaces it, or else by a number. */
  private backlog: Map<string | number, Uint8Array> | undefined;
  private backlogBytes = 0;
  private serial = 0;
  /** The gateway's own sends and replies, which can wait for room. */
  private waiting: Waitlist | undefined;
  private warned = false;
  private open = true;

  constructor(
    private readonly connection: ClientConnection,
    private readonly limit: number,
    private readonly owner: OutletOwner,
  ) {}

  get unsentBytes(): number {
    return this.connection.unsentBytes + this.backlogBytes;
  }

  /** Takes a packet that cannot wait. It says why not if the packet alone is too large, which is no fault of the client's. */
  write(packet: Uint8Array, latestKey?: string): string | undefined {
    if (!this.open) return undefined;
    if (packet.length > this.limit)
      return overLimit("a packet", packet.length, "limits.unsentBytes", this.limit);
    if (!this.backlog && !this.connection.congested) return void this.connection.send(packet);

    const key = latestKey ?? this.serial++;
    this.take(key);
    const { unsentBytes } = this;
    if (unsentBytes > this.limit) {
      [this.backlog, this.backlogBytes] = [undefined, 0];
      return void this.owner.overflowed(
        overLimit("what the client has not read", unsentBytes, "limits.unsentBytes", this.limit),
      );
    }
    // A copy, since a small packet is a view that would keep a whole slab alive.
    (this.backlog ??= new Map()).set(key, packet.slice());
    this.backlogBytes += packet.length + ENTRY_BYTES;
    if (!this.warned && this.crowded) {
      this.warned = true;
      this.owner.slow(this.unsentBytes);
    }
    return undefined;
  }

  /** Takes a push, or with a call id a reply, once there is room. It waits for no longer than the send timeout. */
  submit(call: Call): void {
    if (!this.open)
      return call.fail(notRun("Unavailable", `${call.label} was not sent: the session has closed`));
    if (!this.waiting && (!this.crowded || call.frame.latestKey !== undefined)) return this.transmit(call);
    this.waiting ??= new Waitlist(
      ({ label }) =>
        notRun("DeadlineExceeded", `${label} was not sent: the client made no room within the send timeout`),
      () => (this.waiting = undefined),
    );
    call.wait(this.waiting);
  }

  drained(): void {
    for (const key of this.backlog?.keys() ?? []) {
      if (this.connection.congested) break;
      this.connection.send(this.take(key)!);
    }
    if (!this.backlog) this.warned = false;
    for (const call of this.waiting ?? []) {
      if (this.crowded) break;
      this.transmit(call);
    }
  }

  /** Sends what it holds, and then this. */
  close(last: Uint8Array): void {
    this.open = false;
    this.waiting?.failAll("Unavailable", "the session has closed");
    for (const key of this.backlog?.keys() ?? []) this.connection.send(this.take(key)!);
    this.connection.send(last);
    this.connection.close();
  }

  private get crowded(): boolean {
    return this.unsentBytes >= this.limit / 2;
  }

  private take(key: string | number): Uint8Array | undefined {
    const packet = this.backlog?.get(key);
    if (!packet) return undefined;
    this.backlog!.delete(key);
    this.backlogBytes -= packet.length + ENTRY_BYTES;
    if (this.backlog!.size === 0) this.backlog = undefined;
    return packet;
  }

  private transmit(call: Call): void {
    const { frame } = call;
    const packet = packetOf(
      frame.callId === 0 ? { type: "Push", value: frame } : { type: "Reply", value: frame },
    );
    const excess = this.write(packet, frame.latestKey);
    if (excess) call.fail(notRun("CapacityExceeded", excess));
    else call.sent();
  }
}
