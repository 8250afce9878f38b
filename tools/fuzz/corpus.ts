// The valid inputs that mutations start from.
import { vectors } from "../../conformance/runner/vectors.js";
import { Frame } from "../../ts-impl/src/wire/generated/frame.js";
import { Packet, type PacketBodyInput } from "../../ts-impl/src/wire/generated/session.js";
import { readBatch } from "../../ts-impl/src/wire/batch.js";
import { damage, scramble, skew } from "./damage.js";
import type { Dice } from "./dice.js";
import { encodeSenseless } from "./senseless.js";
import { prefixed, survey, type AnyTable, type Specimen } from "./specimen.js";

/** Valid buffers of one table. */
export class Corpus {
  private readonly usual: Specimen[];
  private readonly costly: Specimen[];

  /** @param costly - These take long to read, so they are seldom chosen. */
  constructor(
    readonly table: AnyTable,
    usual: readonly Uint8Array[],
    costly: readonly Uint8Array[] = usual,
  ) {
    this.usual = usual.map((bytes) => survey(table, bytes));
    this.costly = costly.map((bytes) => survey(table, bytes));
  }

  valid(dice: Dice): Uint8Array {
    return dice.pick(this.usual).bytes;
  }

  mutant(dice: Dice): Uint8Array {
    const { table } = this;
    const specimen = dice.pick(dice.oneIn(300) ? this.costly : this.usual);
    if (!dice.oneIn(8)) return damage(dice, specimen, this.valid(dice));
    return encodeSenseless(dice, table.encode, table.decode(specimen.bytes));
  }

  /** Buffers behind their lengths. One of them is a mutant, or else the framing is broken. */
  stream(dice: Dice, align: number): Buffer {
    const parts = dice.some(3, () => prefixed(this.valid(dice), align));
    const victim = dice.below(parts.length);
    const blow = dice.below(8);
    if (blow === 0) return scramble(dice, Buffer.concat(parts), parts[victim]!);
    if (blow === 1) skew(dice, parts[victim]!, 0, 4);
    else parts[victim] = prefixed(this.mutant(dice), align);
    return Buffer.concat(parts);
  }
}

/** If each entry became the last, it would stand for 8 MB. */
const LOPSIDED = Array.from({ length: 400 }, (_, index) => ({
  key: "k",
  value: index < 399 ? "" : "v".repeat(20_000),
}));

/** Each frame of the vectors, as flatc laid it out and as our own encoder does. */
const vectorFrames = vectors.flatMap(({ batch, frames }) => {
  const found: Uint8Array[] = [];
  const bytes = Buffer.from(batch, "base64");
  let at = 0;
  if (frames)
    readBatch(bytes, (body, length) => {
      if (body.type !== "$unknown") found.push(bytes.subarray(at + 4, at + length), Frame.encode({ body }));
      at += length;
    });
  return found;
});

export const frames = new Corpus(Frame, vectorFrames, [
  Frame.encode({ body: { type: "Routed", value: { target: "t", packet: "p", metadata: LOPSIDED } } }),
]);

const json = { format: 1, payload: Buffer.from('{"x":1}') } as const;
const metadata = [
  { key: "locale", value: "sv-SE" },
  { key: "trace", value: "Größe 😀, and more than a short string holds" },
];

export const FROM_CLIENTS: readonly PacketBodyInput[] = [
  { type: "Login", value: { version: 1, token: "rogue" } },
  { type: "ClientCall", value: { callId: 1, timeLeftMs: 500, packet: "ask", ...json, metadata, actor: "a" } },
  { type: "ClientCall", value: { packet: "tell", ...json } },
  { type: "Heartbeat", value: {} },
  { type: "Close", value: { reason: 1 } },
];

export const FROM_GATEWAYS: readonly PacketBodyInput[] = [
  { type: "Welcome", value: { sessionId: "s1", heartbeatMs: 5_000, packetBytes: 65_536 } },
  { type: "Reply", value: { callId: 1, ...json } },
  { type: "Reply", value: { callId: 2, ...json, failure: { code: 5, message: "no", errorId: "e" } } },
  { type: "Push", value: { packet: "news", ...json } },
  { type: "Heartbeat", value: {} },
  { type: "Close", value: { reason: 12, message: "draining", reconnect: true } },
];

export const packets = new Corpus(
  Packet,
  [...FROM_CLIENTS, ...FROM_GATEWAYS].map((body) => Packet.encode({ body })),
  [Packet.encode({ body: { type: "ClientCall", value: { packet: "ask", metadata: LOPSIDED } } })],
);
