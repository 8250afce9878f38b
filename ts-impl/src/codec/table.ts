import type { Codec } from "../contract/codec.js";
import { encodeUtf8 } from "../core/utf8.js";
import { Reader } from "./reader.js";
import { explain } from "./unfit.js";
import { Writer } from "./writer.js";

/** What `spotwire gen` makes of a table. */
export interface TableCodec<Input, Value> extends Codec<Input, Value> {
  readonly format: "flatbuffers";
  /** Returns a FlatBuffer that the caller owns, or throws a TypeError that names the field at fault. */
  encode(this: void, value: Input): Uint8Array;
  /** Verifies as it reads, and throws a {@link DecodeError}. A `[ubyte]` field is a view of `bytes`. */
  decode(this: void, bytes: Uint8Array): Value;
  /** Appends a size-prefixed FlatBuffer, padded to a multiple of 8. A throw leaves the writer as it was. */
  writeSizePrefixed(this: void, writer: Writer, value: Input): void;
  /** Decodes the buffer whose size prefix is at `offset`, and reads nothing outside it. */
  readSizePrefixed(this: void, reader: Reader, offset: number): Value;
}

/** Taken while in use, since a getter in the value may encode something else. */
let spare: Writer | undefined;

/** For generated code: makes a codec of a table's two functions. */
export function table<Input, Value>(
  name: string,
  write: (writer: Writer, value: Input, depth: number, path: string) => number,
  read: (reader: Reader, at: number, depth: number) => Value,
  fileIdentifier?: string,
): TableCodec<Input, Value> {
  const identifier = fileIdentifier === undefined ? undefined : encodeUtf8(fileIdentifier);

  function append(writer: Writer, value: Input, prefixSize: 0 | 4): void {
    const length = writer.length;
    try {
      writer.link(writer.open(prefixSize, identifier), write(writer, value, 0, name));
      if (prefixSize) writer.closeSizePrefixed();
    } catch (error) {
      writer.truncate(length);
      throw explain(error);
    }
  }

  return {
    format: "flatbuffers",
    encode(value) {
      const writer = spare ?? new Writer();
      spare = undefined;
      append(writer, value, 0);
      spare = writer;
      return writer.take();
    },
    decode(bytes) {
      const reader = new Reader(bytes);
      return read(reader, reader.open(name, 0, bytes.length, identifier), 0);
    },
    writeSizePrefixed: (writer, value) => append(writer, value, 4),
    readSizePrefixed(reader, offset) {
      const end = offset + 4 + reader.sizeAt(offset);
      return read(reader, reader.open(name, offset + 4, end, identifier), 0);
    },
  };
}
