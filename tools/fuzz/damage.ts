// Mutations of bytes.
import type { Dice } from "./dice.js";
import type { Specimen } from "./specimen.js";

const EDGES = [0, 1, 2, 4, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xffff, 0x1_0000, 0x1_0001, 100 * 2 ** 20];
const WIDE_EDGES = [2 ** 30, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 4, 2 ** 32 - 1];

/** Overwrites a number with an edge of its range, a near miss, or a distance to about the end of the bytes. */
export function skew(dice: Dice, bytes: Buffer, at: number, size: number): void {
  const near = dice.below(17) - 8;
  const value = dice.pick([
    dice.pick(EDGES),
    dice.pick(WIDE_EDGES),
    bytes.readUIntLE(at, size) + near,
    bytes.readUIntLE(at, size) + 4 * near,
    bytes.length - at + near,
    at + near,
    -dice.below(bytes.length),
  ]);
  bytes.writeUIntLE((value >>> 0) % 2 ** (8 * size), at, size);
}

/** What knows nothing of the format: a flipped bit, a cut, or a splice from another input. */
export function scramble(dice: Dice, bytes: Uint8Array, other: Uint8Array): Buffer {
  const at = dice.below(bytes.length);
  const from = dice.below(other.length);
  const piece = other.subarray(from, from + 1 + dice.below(64));
  const head = bytes.subarray(0, at);
  switch (dice.below(5)) {
    case 0:
      return Buffer.from(head);
    case 1:
      return Buffer.concat([head, piece, bytes.subarray(at)]);
    case 2:
      return Buffer.concat([head, piece, bytes.subarray(at + piece.length)]);
    case 3:
      return Buffer.concat([head, bytes.subarray(at + 1 + dice.below(8))]);
    default:
      return Buffer.concat([head, Uint8Array.of(bytes[at]! ^ (1 << dice.below(8))), bytes.subarray(at + 1)]);
  }
}

/** Up to three blows at the places that the reader acts on, and now and then a blind one. */
export function damage(dice: Dice, specimen: Specimen, other: Uint8Array): Buffer {
  const { landmarks, offsets, vectors } = specimen;
  const bytes = Buffer.from(specimen.bytes);
  if (dice.oneIn(6)) return scramble(dice, bytes, other);
  for (let blows = dice.pick([1, 1, 1, 2, 3]); blows > 0; blows--) {
    if (vectors.length > 0 && dice.oneIn(8)) {
      // Every element becomes the last, so that a small buffer stands for a large value.
      const [first, length] = dice.pick(vectors);
      const last = first + 4 * (length - 1);
      const to = last + bytes.readInt32LE(last);
      for (let at = first; at < last; at += 4) bytes.writeUInt32LE((to - at) >>> 0, at);
    } else if (dice.oneIn(5)) {
      // An offset leads to something real, of what may be another type.
      const [[at], [, to]] = [dice.pick(offsets), dice.pick(offsets)];
      bytes.writeInt32LE(to - at, at);
    } else {
      const { at, size } = dice.pick(landmarks);
      skew(dice, bytes, at, size);
    }
  }
  return bytes;
}
