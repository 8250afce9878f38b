import { DecodeError, Reader } from "../codec/index.js";
import { Frame, type Body } from "./generated/frame.js";

/** FR-5: a batch that has passed this length takes no more frames. */
export const BATCH_BYTES = 32 * 1024;
/** Where a batch ends, unless it is part of a burst. */
export const USUAL_BATCH_BYTES = 8 * 1024;
const ENVELOPE_BYTES = 64 * 1024;

/** FR-8: the longest batch that a node with this message limit has to read. */
export function maxBatchBytes(messageBytes: number): number {
  return messageBytes + ENVELOPE_BYTES + BATCH_BYTES;
}

/**
 * Verifies each frame of a batch and passes it on with its length, padding included.
 * Throws a DecodeError at the first that is malformed.
 */
export function readBatch(batch: Uint8Array, visit: (body: Body, length: number) => void): void {
  if (batch.length === 0 || batch.length % 8 !== 0) {
    throw new DecodeError(`a batch of ${batch.length} bytes is not a whole number of padded frames`);
  }
  const reader = new Reader(batch);
  for (let offset = 0; offset < batch.length;) {
    const { body } = Frame.readSizePrefixed(reader, offset);
    if (body === undefined) throw new DecodeError("a frame has no body");
    const length = Math.ceil((4 + reader.sizeAt(offset)) / 8) * 8;
    offset += length;
    visit(body, length);
  }
}
