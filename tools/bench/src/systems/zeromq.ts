// The ceiling for Spotwire's transport: the same sockets, lanes and batching, carrying bare messages for
// one client, with no verification, deadlines or flow control.
import { Dealer, Router } from "zeromq";
import type { Message } from "../message.js";
import { LOOPBACK, type Driver } from "./driver.js";
import { decode, encode } from "./protobuf.js";

/** A call's number and its message. */
type Frame = [call: number, message: Message];

/** How frames become ZeroMQ messages, and back. */
interface Framing {
  readonly writer: (transmit: (batch: string | Buffer) => Promise<void>) => (frame: Frame) => void;
  readonly read: (batch: Buffer) => Frame[];
}

const ONE_WAY = 0;
/** As in the runtime's FramePipe. */
const SPLIT_BYTES = 8 * 1024;
const SPLIT_FRAMES = 32;
const MAX_SCALE = 4;
/** With no limit on the queue and no wait, a send completes at once and never overlaps the next. */
const OPTIONS = { sendTimeout: 0, sendHighWaterMark: 0, receiveHighWaterMark: 0 };

/** Gathers frames into a JSON array, which leaves by `setImmediate` or on passing the split. */
function batcher(transmit: (batch: string) => Promise<void>): (frame: Frame) => void {
  let batch = "";
  let frames = 0;
  let scale = 1;
  let scheduled = false;
  const flush = (): void => {
    if (batch) void transmit(`${batch}]`);
    batch = "";
    frames = 0;
  };
  const flushScheduled = (): void => {
    scheduled = false;
    scale = 1;
    flush();
  };
  return (frame) => {
    batch += (batch ? "," : "[") + JSON.stringify(frame);
    if (++frames >= scale * SPLIT_FRAMES || batch.length > scale * SPLIT_BYTES) {
      flush();
      scale = Math.min(2 * scale, MAX_SCALE);
    }
    if (!scheduled) {
      scheduled = true;
      setImmediate(flushScheduled);
    }
  };
}

const driver = ({ writer, read }: Framing): Driver<string> => ({
  async serve({ request, send }) {
    const router = new Router({ ...OPTIONS, mandatory: true });
    await router.bind(`tcp://${LOOPBACK}:*`);
    void (async () => {
      // The client greets on its reply lane, and waits for the answer before it calls.
      const [replyLane] = await router.receive();
      await router.send([replyLane!, ""]);
      const reply = writer((batch) => router.send([replyLane!, batch]));
      for await (const [, batch] of router) {
        for (const [call, message] of read(batch!)) {
          if (call === ONE_WAY) send(message);
          else reply([call, request(message)]);
        }
      }
    })();
    return router.lastEndpoint!;
  },

  async connect(endpoint) {
    const [callLane, replyLane] = [new Dealer(OPTIONS), new Dealer(OPTIONS)];
    callLane.connect(endpoint);
    replyLane.connect(endpoint);
    await replyLane.send("");
    await replyLane.receive();

    const pending = new Map<number, (reply: Message) => void>();
    void (async () => {
      for await (const [batch] of replyLane) {
        for (const [call, reply] of read(batch!)) {
          pending.get(call)!(reply);
          pending.delete(call);
        }
      }
    })();

    const push = writer((batch) => callLane.send(batch));
    let lastCall = ONE_WAY;
    return {
      request: (message) =>
        new Promise((resolve) => {
          pending.set(++lastCall, resolve);
          push([lastCall, message]);
        }),
      send: (message) => push([ONE_WAY, message]),
    };
  },
});

/** For small messages: one `JSON.parse` reads a whole batch. */
export const batched = driver({ writer: batcher, read: (batch) => JSON.parse(batch.toString()) as Frame[] });

/** For messages that each fill a batch, where JSON's scan of the text would be most of the cost. */
export const unbatched = driver({
  writer:
    (transmit) =>
    ([call, message]) => {
      const body = encode(message);
      const batch = Buffer.allocUnsafe(4 + body.length);
      body.copy(batch, batch.writeUInt32LE(call));
      void transmit(batch);
    },
  read: (batch) => [[batch.readUInt32LE(), decode(batch.subarray(4))]],
});
