import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import type { ClientConnection, ClientHandler } from "../connection.js";
import { framing } from "./framing.js";

const FINAL_BINARY = 0x82;

/** RFC 6455, section 5.2: a whole binary message from a server, which is not masked. */
const binaryFrame = framing((length) => {
  if (length < 126) return [FINAL_BINARY, length];
  if (length < 65_536) return [FINAL_BINARY, 126, length >>> 8, length];
  return [FINAL_BINARY, 127, 0, 0, 0, 0, length >>> 24, length >>> 16, length >>> 8, length];
});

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
    // With no compression `ws` queues nothing of its own, so its control frames stay in order with these.
    if (this.webSocket.readyState === this.webSocket.OPEN) this.socket.write(binaryFrame(packet));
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
