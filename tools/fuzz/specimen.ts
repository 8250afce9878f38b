import { Reader, type TableCodec } from "../../ts-impl/src/codec/index.js";

export type AnyTable = TableCodec<unknown, unknown>;

/** A number in a buffer that the reader acts on: an offset, a vtable's entry, a length, a tag or a scalar. */
export interface Landmark {
  readonly at: number;
  readonly size: number;
}

/** A valid FlatBuffer, and what its reader finds where. */
export interface Specimen {
  readonly bytes: Uint8Array;
  readonly landmarks: readonly Landmark[];
  /** Where each offset lies, and where it leads. */
  readonly offsets: readonly (readonly [at: number, to: number])[];
  /** The first element of each vector of offsets, and how many it has. */
  readonly vectors: readonly (readonly [at: number, length: number])[];
}

/** The bytes behind their length, as in a batch or on TCP. */
export function prefixed(bytes: Uint8Array, align = 1): Buffer {
  const whole = Buffer.alloc(Math.ceil((4 + bytes.length) / align) * align);
  whole.writeUInt32LE(whole.length - 4);
  whole.set(bytes, 4);
  return whole;
}

/** Notes what the generated code reads, so that the mutations follow the schemas with no list of their own. */
class Surveyor extends Reader {
  readonly landmarks: Landmark[] = [];
  readonly offsets: [number, number][] = [];
  readonly vectors: [number, number][] = [];

  override uint8(at: number): number {
    this.landmarks.push({ at: at - 4, size: 1 });
    return super.uint8(at);
  }

  override uint16(at: number): number {
    this.landmarks.push({ at: at - 4, size: 2 });
    return super.uint16(at);
  }

  override int32(at: number): number {
    if (at >= 4) this.landmarks.push({ at: at - 4, size: 4 });
    return super.int32(at);
  }

  override follow(at: number, size: number): number {
    const to = super.follow(at, size);
    this.offsets.push([at - 4, to - 4]);
    return to;
  }

  override vector(at: number, elementSize: number): number {
    const length = super.vector(at, elementSize);
    if (elementSize === 4 && length > 1) this.vectors.push([at, length]);
    return length;
  }
}

export function survey(table: AnyTable, bytes: Uint8Array): Specimen {
  const surveyor = new Surveyor(prefixed(bytes));
  table.readSizePrefixed(surveyor, 0);
  const { landmarks, offsets, vectors } = surveyor;
  return { bytes, landmarks, offsets, vectors };
}
