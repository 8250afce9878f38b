import { allocate } from "./slab.js";

const encoder = new TextEncoder();
// Text is compared as bytes, so a leading BOM is content and a broken sequence is an error.
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Up to these lengths a loop over ASCII costs less than a call into the platform. */
const SHORT_TO_WRITE = 64;
const SHORT_TO_READ = 24;
/** Up to this length, text that turns out not to be ASCII has wasted little. */
const SHORT_TO_ENCODE = 1024;

/** An argument list of each short length, so that one call makes a flat string. */
const unitLists = Array.from({ length: SHORT_TO_READ + 1 }, (_, length) => Array.from({ length }, () => 0));

/** Copies the text if it is all ASCII. If it is not, some of it may have been copied. */
function writeAscii(text: string, target: Uint8Array, at: number): boolean {
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    if (unit >= 0x80) return false;
    target[at + index] = unit;
  }
  return true;
}

export function encodeUtf8(text: string): Uint8Array {
  if (text.length <= SHORT_TO_ENCODE) {
    const bytes = allocate(text.length);
    const short = text.length <= SHORT_TO_WRITE;
    if (short ? writeAscii(text, bytes, 0) : encoder.encodeInto(text, bytes).read === text.length)
      return bytes;
  }
  return encoder.encode(text);
}

/**
 * Writes text into a target that has room for three bytes a UTF-16 unit.
 *
 * @returns The number of bytes written, or -1 if the text has a lone surrogate, which UTF-8 cannot hold.
 */
export function writeUtf8(text: string, target: Uint8Array, at: number): number {
  if (text.length <= SHORT_TO_WRITE && writeAscii(text, target, at)) return text.length;
  return text.isWellFormed() ? encoder.encodeInto(text, target.subarray(at)).written : -1;
}

/** Throws a TypeError if the bytes from `start` up to `end` are not UTF-8. */
export function decodeUtf8(bytes: Uint8Array, start = 0, end = bytes.length): string {
  const length = end - start;
  if (length <= SHORT_TO_READ) {
    const units = unitLists[length]!;
    let seen = 0;
    for (let index = 0; index < length; index++) seen |= units[index] = bytes[start + index]!;
    if (seen < 0x80) return String.fromCharCode(...units);
  }
  return decoder.decode(
    length === bytes.length ? bytes : new Uint8Array(bytes.buffer, bytes.byteOffset + start, length),
  );
}

/** The number of bytes that the text takes in UTF-8. */
export function utf8Length(text: string): number {
  let bytes = text.length;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    // Each half of a surrogate pair stands for two of its four bytes.
    if (unit >= 0x80) bytes += unit < 0x800 || (unit & 0xf800) === 0xd800 ? 1 : 2;
  }
  return bytes;
}

/** Orders texts by their UTF-8 bytes, as every language can; `<` orders by UTF-16 units. */
export function compareUtf8(left: string, right: string): number {
  for (let index = 0; index < left.length && index < right.length; index++) {
    const difference = left.codePointAt(index)! - right.codePointAt(index)!;
    if (difference !== 0) return difference;
  }
  return left.length - right.length;
}
