import { isDeepStrictEqual } from "node:util";
import { isFields } from "../frame-json.js";
import { CaseFailure } from "./failures.js";

function tally(items: unknown[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(String(item), (counts.get(String(item)) ?? 0) + 1);
  return Object.fromEntries(counts);
}

const operators: Record<string, (actual: unknown, operand: never) => boolean> = {
  $not: (actual, pattern: unknown) => !matches(actual, pattern),
  $any: (actual, patterns: unknown[]) => patterns.some((pattern) => matches(actual, pattern)),
  $all: (actual, patterns: unknown[]) => patterns.every((pattern) => matches(actual, pattern)),
  $equals: isDeepStrictEqual,
  $contains: (actual, text: string) => typeof actual === "string" && actual.includes(text),
  $regex: (actual, source: string) =>
    typeof actual === "string" && new RegExp(`^(?:${source})$`).test(actual),
  $above: (actual, least: number | string) =>
    /^\d+$/.test(String(actual)) && BigInt(String(actual)) > BigInt(least),
  $between: (actual, [least, most]: [number, number]) =>
    typeof actual === "number" && actual >= least && actual <= most,
  $length: (actual, pattern: unknown) => Array.isArray(actual) && matches(actual.length, pattern),
  $each: (actual, pattern: unknown) =>
    Array.isArray(actual) && actual.every((item) => matches(item, pattern)),
  $distinct: (actual) => Array.isArray(actual) && new Set(actual).size === actual.length,
  $tally: (actual, counts: unknown) => Array.isArray(actual) && isDeepStrictEqual(tally(actual), counts),
  $unordered: (actual, patterns: unknown[]) =>
    Array.isArray(actual) &&
    actual.length === patterns.length &&
    patterns.every((pattern) => actual.some((item) => matches(item, pattern))),
};

/** An object may have more fields than its pattern, a list may not, and `null` stands for absent. */
export function matches(actual: unknown, pattern: unknown): boolean {
  if (Array.isArray(pattern)) {
    return (
      Array.isArray(actual) &&
      actual.length === pattern.length &&
      pattern.every((item, index) => matches(actual[index], item))
    );
  }
  if (!isFields(pattern)) return (actual ?? null) === pattern;
  const [first = ""] = Object.keys(pattern);
  if (first.startsWith("$")) {
    const operator = operators[first];
    if (!operator) throw new Error(`${first} is no operator`);
    return operator(actual, pattern[first] as never);
  }
  return (
    isFields(actual) &&
    Object.entries(pattern).every(([key, field]) =>
      matches(Object.hasOwn(actual, key) ? actual[key] : null, field),
    )
  );
}

export function demand(actual: unknown, expected: unknown, what = "the result"): void {
  if (!matches(actual, expected)) throw new CaseFailure(`${what} is not as expected`, { expected, actual });
}
