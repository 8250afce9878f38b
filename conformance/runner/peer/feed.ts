import { Subscriber, XPublisher } from "zeromq";
import { readAll } from "../../../ts-impl/src/transport/zeromq-socket.js";
import type { Fields } from "../../frame-json.js";
import type { Scene } from "../scene.js";
import { violation } from "./audit.js";
import { readBatch } from "./batch.js";
import { view } from "./link.js";
import { checkLoopback, OPTIONS } from "./sockets.js";

/** Either end of a fanout channel, played on a bare socket. */
export class Feed {
  /** Frames that no step has taken. */
  readonly heard: { kind: string; frame: Fields }[] = [];
  /** The prefix of each subscription that no step has taken. */
  readonly subscriptions: string[] = [];
  /** TCP connections to the publisher, so far and now. */
  readonly status = { connections: 0, open: 0 };
  #socket: Subscriber | XPublisher | undefined;

  constructor(
    readonly scene: Scene,
    readonly name: string,
  ) {}

  subscribe(endpoint: string): void {
    checkLoopback(endpoint);
    const socket = (this.#socket = new Subscriber({ linger: 0, receiveHighWaterMark: 0 }));
    socket.subscribe();
    socket.connect(endpoint);
    void readAll(socket, (parts) => {
      try {
        if (parts.length !== 1) throw violation("FO-1", "a message of several parts", parts.length);
        for (const frame of readBatch(parts[0]!)) {
          const { kind } = frame;
          this.scene.record(`${this.name} <- ${kind}`, view(frame));
          if (kind !== "Multicast" && kind !== "Beacon")
            throw violation("FO-1", `${kind} to a subscriber`, frame);
          this.heard.push({ kind, frame: view(frame) });
        }
      } catch (error) {
        this.scene.fail(error);
      }
      this.scene.wake();
    });
  }

  async bind(): Promise<string> {
    const socket = (this.#socket = new XPublisher({ ...OPTIONS, verbosity: "allSubs" }));
    socket.events.on("accept", () => (this.status.connections++, this.status.open++));
    socket.events.on("disconnect", () => this.status.open--);
    await socket.bind("tcp://127.0.0.1:0");
    void readAll(socket, ([message]) => {
      if (message![0] === 1) this.subscriptions.push(message!.toString("utf8", 1));
      this.scene.wake();
    });
    return socket.lastEndpoint!;
  }

  send(batch: Uint8Array): Promise<void> {
    return (this.#socket as XPublisher).send(batch);
  }

  close(): void {
    this.#socket?.close();
  }
}
