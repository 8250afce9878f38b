import type { Connection, ConnectionHandler } from "../client/connection.js";

/** A gateway's end of a connection. */
export interface ClientConnection extends Connection {
  /** It has as much unsent as it should be given. The handler hears when that is over. */
  readonly congested: boolean;
  /** What has been read already may still arrive. */
  setReading(reading: boolean): void;
}

export interface ClientHandler extends ConnectionHandler {
  drained(): void;
  /** Counts something that the client sent against its rate. False if it is to be ignored. */
  charge(): boolean;
}

/** What is known of a client before it has sent a packet. */
export interface Visitor {
  readonly remoteAddress: string | undefined;
  /** Those of a WebSocket's handshake, by lowercase name. TCP has none. */
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
}
