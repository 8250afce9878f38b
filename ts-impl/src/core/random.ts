/** Fills bytes with randomness. It is passed in, so that a cluster can be replayed from a seed. */
export type FillRandom = (bytes: Uint8Array<ArrayBuffer>) => void;

const POOL_BYTES = 512;

/** The random values that the protocol needs. */
export class Random {
  private readonly bytes = new Uint8Array(POOL_BYTES);
  private readonly view = new DataView(this.bytes.buffer);
  private used = POOL_BYTES;

  constructor(private readonly fill: FillRandom) {}

  /** At least 0 and less than 1. */
  fraction(): number {
    return this.view.getUint32(this.take(4)) / 2 ** 32;
  }

  /** A 64-bit value that is not zero. */
  token(): bigint {
    return this.view.getBigUint64(this.take(8)) || 1n;
  }

  /** The same as short text. */
  textToken(): string {
    return this.token().toString(36);
  }

  /** A version 4 UUID in lowercase canonical form. */
  uuid(): string {
    const { view } = this;
    const start = this.take(16);
    view.setUint8(start + 6, (view.getUint8(start + 6) & 0x0f) | 0x40);
    view.setUint8(start + 8, (view.getUint8(start + 8) & 0x3f) | 0x80);
    const hex = [0, 8]
      .map((at) =>
        view
          .getBigUint64(start + at)
          .toString(16)
          .padStart(16, "0"),
      )
      .join("");
    return [hex.slice(0, 8), hex.slice(8, 12), hex.slice(12, 16), hex.slice(16, 20), hex.slice(20)].join("-");
  }

  /** The next bytes of the pool. Asking the system costs as much for 8 bytes as for 512. */
  private take(length: number): number {
    if (this.used + length > POOL_BYTES) {
      const left = POOL_BYTES - this.used;
      this.bytes.copyWithin(0, this.used);
      this.fill(this.bytes.subarray(left));
      this.used = 0;
    }
    return (this.used += length) - length;
  }
}
