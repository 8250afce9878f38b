const SLAB_BYTES = 8 * 1024;
/** V8 keeps a typed array up to this length on its own heap, which costs next to nothing. */
const ON_HEAP_BYTES = 64;

let slab = new ArrayBuffer(0);
let used = 0;

/**
 * Zeroed bytes that nothing else will ever write to. A buffer of its own costs more than encoding a small message, so
 * as with Node's `Buffer`, a short array is a view of part of a larger buffer. It starts on a multiple of 8.
 */
export function allocate(length: number): Uint8Array<ArrayBuffer> {
  if (length <= ON_HEAP_BYTES || length > SLAB_BYTES / 8) return new Uint8Array(length);
  // A slab that somebody has transferred has the length 0, and is replaced like a full one.
  if (used + length > slab.byteLength) [slab, used] = [new ArrayBuffer(SLAB_BYTES), 0];
  const bytes = new Uint8Array(slab, used, length);
  used += (length + 7) & ~7;
  return bytes;
}
