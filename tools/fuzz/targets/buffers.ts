// Batches, frames, session packets, and the tables that travel as payloads.
import { DecodeError, Reader } from "../../../ts-impl/src/codec/index.js";
import { batchOf } from "../../../ts-impl/src/transport/frame-pipe.js";
import { readBatch } from "../../../ts-impl/src/wire/batch.js";
import { Frame, type Body } from "../../../ts-impl/src/wire/generated/frame.js";
import { Cargo, Offer } from "../../../ts-impl/src/wire/generated/relocation.js";
import { Bind, Packet } from "../../../ts-impl/src/wire/generated/session.js";
import { Corpus, frames, packets } from "../corpus.js";
import { bind, cargo, offer } from "../live/peer-frames.js";
import type { Parser } from "../parser.js";
import type { AnyTable } from "../specimen.js";

/** A buffer's first check is that it has a root table. */
const NO_ROOT = /too few for any table|the offset at byte 0 /;

export const batch: Parser<Body> = {
  refusal: DecodeError,
  firstCheck: /padded frames|size prefix/,
  mutant: (dice) => frames.stream(dice, 8),
  parse: (bytes, emit) => readBatch(bytes, emit),
  encode: (body) => (body.type === "$unknown" ? undefined : batchOf(body)),
};

export const frame: Parser<Frame> = {
  refusal: DecodeError,
  firstCheck: NO_ROOT,
  mutant: (dice) => frames.mutant(dice),
  parse(bytes, emit) {
    // As in a batch, the reader is given the neighbours too, and only the prefix keeps it from them.
    const whole = Buffer.from(bytes.buffer, bytes.byteOffset - 32, bytes.length + 64);
    whole.writeUInt32LE(bytes.length, 28);
    emit(Frame.readSizePrefixed(new Reader(whole), 28));
  },
  encode: ({ body }) => (body?.type === "$unknown" ? undefined : Frame.encode({ body })),
};

export const packet: Parser<Packet> = {
  refusal: DecodeError,
  firstCheck: NO_ROOT,
  mutant: (dice) => packets.mutant(dice),
  parse: (bytes, emit) => emit(Packet.decode(bytes)),
  encode: ({ body }) => (body?.type === "$unknown" ? undefined : Packet.encode({ body })),
};

const payloads = (
  [
    [Offer, offer([{ kind: 2, id: "room", objectType: "room", generation: "g", token: "t" }], "move", true)],
    [Cargo, cargo(2)],
    [Bind, bind("token")],
  ] as [AnyTable, unknown][]
).map(([table, value]) => new Corpus(table, [table.encode(value)]));

/** The first byte of an input says which table the rest is. */
export const payload: Parser<[number, unknown]> = {
  refusal: DecodeError,
  firstCheck: NO_ROOT,
  mutant(dice) {
    const index = dice.below(payloads.length);
    return Buffer.concat([Uint8Array.of(index), payloads[index]!.mutant(dice)]);
  },
  parse: (bytes, emit) => emit([bytes[0]!, payloads[bytes[0]!]!.table.decode(bytes.subarray(1))]),
  encode: ([index, value]) => Buffer.concat([Uint8Array.of(index), payloads[index]!.table.encode(value)]),
};
