/** Fills bytes with randomness. It is passed in, so that a cluster can be replayed from a seed. */
export type FillRandom = (bytes: Uint8Array<ArrayBuffer>) => void;

/** The random values that the protocol needs. */
export class Random {
  constructor(private readonly fill: FillRandom) {}

  /** At least 0 and less than 1. */
  fraction(): number {
    return this.view(4).getUint32(0) / 2 ** 32;
  }

  /** A 64-bit value that is not zero. */
  token(): bigint {
    return this.view(8).getBigUint64(0) || 1n;
  }

  /** A version 4 UUID in lowercase canonical form. */
  uuid(): string {
    const view = this.view(16);
    view.setUint8(6, (view.getUint8(6) & 0x0f) | 0x40);
    view.setUint8(8, (view.getUint8(8) & 0x3f) | 0x80);
    const hex = [0, 8].map((at) => view.getBigUint64(at).toString(16).padStart(16, "0")).join("");
    return [hex.slice(0, 8), hex.slice(8, 12), hex.slice(12, 16), hex.slice(16, 20), hex.slice(20)].join("-");
  }

  private view(length: number): DataView {
    const bytes = new Uint8Array(length);
    this.fill(bytes);
    return new DataView(bytes.buffer);
  }
}
