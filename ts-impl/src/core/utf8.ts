const encoder = new TextEncoder();
// Text is compared as bytes, so a leading BOM is content and a broken sequence is an error.
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export function encodeUtf8(text: string): Uint8Array {
  return encoder.encode(text);
}

export function decodeUtf8(bytes: Uint8Array): string {
  return decoder.decode(bytes);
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
