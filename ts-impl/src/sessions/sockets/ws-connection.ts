import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import type { ClientConnection, ClientHandler } from "../connection.js";

/** A gateway's end of a WebSocket. */
export class WsConnection implements ClientConnection {
  constructor(
    private readonly webSocket: WebSocket,
    private readonly socket: Duplex,
    handler: ClientHandler,
  ) {
    webSocket.on("message", (data: Buffer, isBinary) =>
      isBinary ? handler.packet(data) : handler.malformed("protocolError", "a text message came"),
    );
    // Control frames cost work too, and their answers would pile up for a client that does not read.
    webSocket.on("ping", (data) => handler.charge() && !this.congested && webSocket.pong(data));
    webSocket.on("pong", () => handler.charge());
    webSocket.on("error", ({ code, message }: NodeJS.ErrnoException) =>
      handler.malformed(
        code === "WS_ERR_UNSUPPORTED_MESSAGE_LENGTH" ? "packetTooLarge" : "protocolError",
        message,
      ),
    );
    webSocket.on("close", () => handler.closed("the connection ended"));
    socket.on("drain", () => handler.drained());
  }

  get unsentBytes(): number {
    return this.socket.writableLength;
  }

  get congested(): boolean {
    return this.socket.writableNeedDrain;
  }

  send(packet: Uint8Array): void {
    this.webSocket.send(packet);
  }

  setReading(reading: boolean): void {
    if (reading) this.webSocket.resume();
    else this.webSocket.pause();
  }

  close(): void {
    this.webSocket.close(1000);
  }

  destroy(): void {
    this.webSocket.terminate();
  }
}
