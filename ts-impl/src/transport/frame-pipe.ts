import { DecodeError, Writer } from "../codec/index.js";
import type { Clock } from "../core/clock.js";
import { BATCH_BYTES, readBatch, USUAL_BATCH_BYTES } from "../wire/batch.js";
import { Frame, type Body, type BodyInput } from "../wire/generated/frame.js";
import type { Pipe, PipeHandler } from "./transport.js";

/** A batch of small frames leaves before it is full. It would hold every call in flight, and the two ends would take turns at being idle. */
const USUAL_BATCH_FRAMES = 32;
const MAX_SCALE = BATCH_BYTES / USUAL_BATCH_BYTES;

/** Hears what happens on a frame pipe. */
export interface FrameHandler {
  frame(body: Body, length: number): void;
  malformed(cause: string): void;
  closed(cause: string): void;
}

/** A batch of one frame. */
export function batchOf(body: BodyInput): Uint8Array {
  const writer = new Writer();
  Frame.writeSizePrefixed(writer, { body });
  return writer.take();
}

/** A connection that carries frames: it gathers those that go out into batches, and verifies those that come in. */
export class FramePipe implements PipeHandler {
  private readonly pipe: Pipe;
  private readonly writer = new Writer();
  private frames = 0;
  /** Once the other end has work, each further batch of a burst may be twice as large, which costs less for each frame. */
  private scale = 1;
  private flushScheduled = false;
  private open = true;

  constructor(
    private readonly clock: Pick<Clock, "defer">,
    connect: (handler: PipeHandler) => Pipe,
    /** It changes when an accepted connection has said which link it belongs to. */
    public handler: FrameHandler,
  ) {
    this.pipe = connect(this);
  }

  /** Returns the frame's length. */
  send(body: BodyInput): number {
    if (!this.open) return 0;
    const start = this.writer.length;
    Frame.writeSizePrefixed(this.writer, { body });
    const length = this.writer.length - start;
    const { scale } = this;
    if (++this.frames >= scale * USUAL_BATCH_FRAMES || this.writer.length > scale * USUAL_BATCH_BYTES) {
      this.flush();
      this.scale = Math.min(2 * scale, MAX_SCALE);
    }
    if (!this.flushScheduled) {
      this.flushScheduled = true;
      this.clock.defer(this.scheduledFlush);
    }
    return length;
  }

  /** What has been sent still goes out. */
  close(): void {
    if (!this.open) return;
    this.flush();
    this.open = false;
    this.pipe.close();
  }

  message(batch: Uint8Array): void {
    try {
      readBatch(batch, this.deliver);
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      this.malformed(error.message);
    }
  }

  malformed(cause: string): void {
    if (this.open) this.handler.malformed(cause);
  }

  closed(cause: string): void {
    if (!this.open) return;
    this.open = false;
    this.handler.closed(cause);
  }

  private readonly deliver = (body: Body, length: number): void => {
    if (this.open) this.handler.frame(body, length);
  };

  private readonly scheduledFlush = (): void => {
    this.flushScheduled = false;
    this.scale = 1;
    this.flush();
  };

  flush(): void {
    this.frames = 0;
    if (this.open && this.writer.length > 0) this.pipe.send(this.writer.take());
  }
}
