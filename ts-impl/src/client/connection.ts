import type { CloseReason } from "../core/events.js";

/** A way to send whole packets, in order. */
export interface Connection {
  /** What has been sent and is still in this process. */
  readonly unsentBytes: number;
  send(packet: Uint8Array): void;
  /** What has been sent still goes out. */
  close(): void;
  /** Ends it at once. */
  destroy(): void;
}

/** Hears what happens on a connection, and never from within a call to it. */
export interface ConnectionHandler {
  packet(bytes: Uint8Array): void;
  /** The other end has broken the framing. */
  malformed(reason: CloseReason, message: string): void;
  /** The last call. */
  closed(cause: string): void;
}

/** Connects to a gateway. Packets may be sent at once, and leave when the connection is up. */
export type Dial = (url: string, handler: ConnectionHandler) => Connection;
