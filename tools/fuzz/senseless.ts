// Mutations of values. What comes of them still verifies, so it reaches the code behind the parser.
import { isFields } from "../../conformance/frame-json.js";
import type { Dice } from "./dice.js";

const NUMBERS = [0, 1, 2, 3, 4, 5, 6, 7, 13, 255, 10_001, 65_535, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1];
const FLOATS = [-1, 0.5, 1e-300, 1e300, -Infinity, Infinity, NaN];
const LONGS = [0n, 1n, 2n, 2n ** 53n + 1n, 2n ** 63n, 2n ** 64n - 1n];
const NAMES = [
  "",
  " ",
  "*",
  "a*",
  "\0",
  "\n",
  "\ufeff",
  "{}",
  "__proto__",
  "constructor",
  "toString",
  "then",
];
/** Around the limit on names, some with a character across the place where a message would cut them. */
const LONG_NAMES = ["x".repeat(255), "x".repeat(256), "😀".repeat(128), `x${"😀".repeat(2100)}`];
const PAYLOADS = ["", "null", "0", "[]", "{", '"\\ud800"', '{"__proto__":{"then":1}}', "1e999", "\ufeff1"]
  .concat("[".repeat(9000) + "]".repeat(9000))
  .map((text) => Buffer.from(text));

function replacement(dice: Dice, value: unknown, words: readonly string[]): unknown {
  if (typeof value === "boolean") return !value;
  if (typeof value === "bigint") return dice.pick(LONGS);
  if (typeof value === "number") return dice.pick(dice.oneIn(4) ? FLOATS : NUMBERS);
  if (value instanceof Uint8Array)
    return dice.oneIn(3) ? value.subarray(dice.below(value.length)) : dice.pick(PAYLOADS);
  if (Array.isArray(value)) return dice.pick([[], value.concat(value), value.toReversed(), value.slice(1)]);
  if (typeof value === "object" || dice.oneIn(8)) return undefined;
  return dice.pick(dice.oneIn(8) ? LONG_NAMES : words.length > 0 && dice.oneIn(2) ? words : NAMES);
}

/** A copy with one part changed, at any depth. `words` are names that mean something to the receiver. */
export function senseless<Value>(dice: Dice, value: Value, words: readonly string[] = []): Value {
  if (Array.isArray(value) && value.length > 0 && !dice.oneIn(3)) {
    const index = dice.below(value.length);
    return value.with(index, senseless(dice, value[index], words)) as Value;
  }
  const keys = isFields(value) && !(value instanceof Uint8Array) ? Object.keys(value) : [];
  if (keys.length === 0 || dice.oneIn(20)) return replacement(dice, value, words) as Value;
  const key = dice.pick(keys);
  return { ...value, [key]: senseless(dice, value[key as keyof Value], words) };
}

/** Encodes the value with up to three senseless parts. A change that the field cannot hold is left out. */
export function encodeSenseless<Value>(
  dice: Dice,
  encode: (value: Value) => Uint8Array,
  value: Value,
  words?: readonly string[],
): Uint8Array {
  let bytes: Uint8Array | undefined;
  for (let changes = 1 + dice.below(3), tries = 8; changes > 0 && tries > 0; tries--) {
    const changed = senseless(dice, value, words);
    try {
      bytes = encode(changed);
      value = changed;
      changes--;
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
    }
  }
  return bytes ?? encode(value);
}
