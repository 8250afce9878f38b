import { isUtf8 } from "node:buffer";
import { messageOf } from "../ts-impl/src/core/errors.js";
import { readBatch } from "../ts-impl/src/wire/batch.js";
import { PayloadFormat } from "../ts-impl/src/wire/generated/message.js";
import { outline } from "./generated/wire-outline.js";

/** A frame as plain JSON values, with where it lies in its batch. */
export interface ReadableFrame {
  offset: number;
  length: number;
  kind: string;
  fields: unknown;
}

/** @param isText - Whether bytes are meant as text: they are beside a `format` that says JSON. */
function readable(value: unknown, type: string | undefined, isText = false): unknown {
  const parts = outline[type ?? ""] ?? {};
  if (typeof value === "number") return parts[value] ?? value;
  if (typeof value === "bigint") return parts[String(value)] ?? String(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => readable(item, type));
  if (value instanceof Uint8Array) {
    return isText && isUtf8(value)
      ? { text: Buffer.from(value).toString() }
      : { hex: Buffer.from(value).toString("hex") };
  }
  const fields = value as Record<string, unknown>;
  // A union's value has the type that its tag names.
  const typeOf = (name: string): string | undefined =>
    parts[name] ?? (name === "value" ? parts[String(fields.type)] : undefined);
  return Object.fromEntries(
    Object.entries(fields)
      .filter(([, field]) => field !== undefined)
      .map(([name, field]) => [name, readable(field, typeOf(name), fields.format === PayloadFormat.Json)]),
  );
}

/** Passes on each frame up to the first that is malformed, which it throws for. */
export function readFrames(batch: Uint8Array, visit: (frame: ReadableFrame) => void): void {
  let offset = 0;
  // A capture that was cut short still shows its whole frames.
  const whole = batch.length < 8 ? batch : batch.subarray(0, batch.length - (batch.length % 8));
  try {
    readBatch(whole, (body, length) => {
      const fields =
        "value" in body ? readable(body.value, outline["spotwire.wire.Body"]![body.type]) : { tag: body.tag };
      visit({ offset, length, kind: body.type, fields });
      offset += length;
    });
    if (offset < batch.length) readBatch(batch.subarray(offset), () => {});
  } catch (error) {
    throw new Error(`the frame at byte ${offset} is malformed: ${messageOf(error)}`, { cause: error });
  }
}
