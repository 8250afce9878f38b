import type { Duplex } from "node:stream";
import type { ConnectionHandler } from "../../client/connection.js";
import { overLimit } from "../../core/settings.js";
import type { ClientConnection } from "../connection.js";
import { framing } from "./framing.js";

const PREFIX_BYTES = 4;
const NOTHING = Buffer.alloc(0);
const prefixed = framing((length) => [length, length >>> 8, length >>> 16, length >>> 24]);

/** SS-1: each packet follows its length. Both ends use it. */
export class TcpConnection implements ClientConnection {
  /** The prefix or the packet that has come in part. Its buffer doubles, so a byte at a time costs no more than the whole. */
  private partial = NOTHING;
  private filled = 0;
  /** The length of the packet that is being read, or undefined while its prefix is. */
  private length: number | undefined;
  private broken = false;

  constructor(
    private readonly socket: Duplex,
    private readonly maxBytes: number,
    private readonly handler: ConnectionHandler & { drained?(): void },
  ) {
    let failure: string | undefined;
    socket.on("data", (chunk: Buffer) => this.read(chunk));
    socket.on("drain", () => handler.drained?.());
    socket.on("error", ({ message }) => (failure = message));
    socket.on("close", () => handler.closed(failure ?? "the connection ended"));
  }

  get unsentBytes(): number {
    return this.socket.writableLength;
  }

  get congested(): boolean {
    return this.socket.writableNeedDrain;
  }

  send(packet: Uint8Array): void {
    if (this.socket.writable) this.socket.write(prefixed(packet));
  }

  setReading(reading: boolean): void {
    if (reading && !this.broken) this.socket.resume();
    else this.socket.pause();
  }

  close(): void {
    this.socket.end();
  }

  destroy(): void {
    this.socket.destroy();
  }

  private read(chunk: Buffer): void {
    for (let at = 0; !this.broken && (at < chunk.length || this.length === 0);) {
      const wanted = this.length ?? PREFIX_BYTES;
      let whole: Buffer;
      if (this.filled === 0 && at + wanted <= chunk.length) {
        whole = chunk.subarray(at, (at += wanted));
      } else {
        this.makeRoom(Math.min(wanted, this.filled + chunk.length - at), wanted);
        const copied = chunk.copy(this.partial, this.filled, at);
        at += copied;
        if ((this.filled += copied) < wanted) return;
        [whole, this.partial, this.filled] = [this.partial, NOTHING, 0];
      }
      this.take(whole);
    }
  }

  /** A length is only a claim, so the buffer grows with what has come. It ends at exactly `wanted`. */
  private makeRoom(needed: number, wanted: number): void {
    if (needed <= this.partial.length) return;
    const larger = Buffer.allocUnsafe(Math.min(wanted, 2 * needed));
    this.partial.copy(larger, 0, 0, this.filled);
    this.partial = larger;
  }

  private take(bytes: Buffer): void {
    if (this.length !== undefined) {
      this.length = undefined;
      return this.handler.packet(bytes);
    }
    this.length = bytes.readUInt32LE();
    if (this.length <= this.maxBytes) return;
    this.broken = true;
    this.handler.malformed(
      "packetTooLarge",
      overLimit("a packet", this.length, "limits.packetBytes", this.maxBytes),
    );
  }
}
