import { DecodeError } from "../../../ts-impl/src/codec/index.js";
import { damage } from "../damage.js";
import type { Dice } from "../dice.js";
import { encodeSenseless } from "../senseless.js";
import { survey, type AnyTable } from "../specimen.js";
import { WORDS } from "./application.js";

/** A table in a union, mostly with senseless values, and sometimes damaged. */
export function mutantBody(
  dice: Dice,
  root: AnyTable,
  { type, value }: { type: string; value?: unknown },
): Uint8Array {
  const encode = (changed: unknown): Uint8Array => root.encode({ body: { type, value: changed } });
  if (!dice.oneIn(8)) return encodeSenseless(dice, encode, value, WORDS);
  const bytes = encode(value);
  return damage(dice, survey(root, bytes), bytes);
}

export function verifies(read: () => unknown): boolean {
  try {
    read();
    return true;
  } catch (error) {
    if (error instanceof DecodeError) return false;
    throw error;
  }
}
