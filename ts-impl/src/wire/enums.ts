import type { PayloadFormat as FormatName } from "../contract/codec.js";
import { PayloadFormat } from "./generated/message.js";

/** The name of a generated enum's member. A newer peer may send one that has none. */
export function nameOf<Name extends string>(
  members: Readonly<Record<Name, number>>,
  value: number,
): Name | undefined {
  return (Object.keys(members) as Name[]).find((name) => members[name] === value);
}

/** The wire's tag for each payload format. */
export const FORMAT_TAGS: Readonly<Record<FormatName, PayloadFormat>> = {
  bytes: PayloadFormat.Bytes,
  json: PayloadFormat.Json,
  flatbuffers: PayloadFormat.FlatBuffers,
};
