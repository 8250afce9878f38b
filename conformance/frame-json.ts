// Frames in the JSON form of conformance/vectors/README.md.
import type { Body, BodyInput } from "../ts-impl/src/wire/generated/frame.js";
import * as handshake from "../ts-impl/src/wire/generated/handshake.js";
import * as message from "../ts-impl/src/wire/generated/message.js";

export type Fields = Record<string, unknown>;

/** An object with one key, the frame's kind. */
export type FrameJson = Record<string, Fields>;

interface Form {
  toJson(value: never): unknown;
  fromJson(value: never): unknown;
}

const named = (values: Record<string, number>): Form => ({
  toJson: (value: number) => Object.keys(values).find((name) => values[name] === value) ?? value,
  fromJson: (value: string | number) => (typeof value === "string" ? (values[value] ?? value) : value),
});
const ulong: Form = { toJson: String, fromJson: BigInt };
const bytes: Form = {
  toJson: (value: Uint8Array | undefined) => Buffer.from(value ?? []).toString("base64"),
  fromJson: (value: string) => Buffer.from(value, "base64"),
};
const vector: Form = { toJson: (value: unknown[] | undefined) => toJson(value ?? []), fromJson };

/** The fields that JSON does not hold as they are. A field's name has one type in all the wire schemas. */
const forms: Record<string, Form> = {
  lane: named(handshake.Lane),
  topology: named(handshake.Topology),
  role: named(handshake.ObjectRole),
  state: named(handshake.HostState),
  reason: named(handshake.RejectReason),
  kind: named(message.TargetKind),
  format: named(message.PayloadFormat),
  code: named(message.ErrorCode),
  generation: ulong,
  revision: ulong,
  dial_id: ulong,
  payload: bytes,
  features: vector,
  channels: vector,
  metadata: vector,
};

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function camelCase(name: string): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

function toJson(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toJson);
  if (!isFields(value)) return value;
  const entries = Object.entries(value).map(([key, field]) => {
    const name = key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    return [name, (forms[name]?.toJson ?? toJson)(field as never)];
  });
  return Object.fromEntries(entries.filter(([, field]) => field !== undefined));
}

function fromJson(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(fromJson);
  if (!isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, field]) => [
      camelCase(name),
      (forms[name]?.fromJson ?? fromJson)(field as never),
    ]),
  );
}

/** Gives nothing for a kind that the schemas do not have. */
export function frameToJson(body: Body): FrameJson | undefined {
  return body.type === "$unknown" ? undefined : { [body.type]: toJson(body.value) as Fields };
}

export function frameFromJson(frame: FrameJson): BodyInput {
  const [type, fields] = Object.entries(frame)[0] ?? [];
  return { type, value: fromJson(fields) } as BodyInput;
}
