/**
 * Puts a header before each packet, in one buffer. A broadcast sends the same packet on many connections in a row,
 * so the last result is kept for the next.
 */
export function framing(headerOf: (length: number) => readonly number[]): (packet: Uint8Array) => Buffer {
  let [last, framed]: [Uint8Array?, Buffer?] = [];
  return (packet) => {
    if (packet === last) return framed!;
    const header = headerOf(packet.length);
    [last, framed] = [packet, Buffer.allocUnsafe(header.length + packet.length)];
    framed.set(header);
    framed.set(packet, header.length);
    return framed;
  };
}
