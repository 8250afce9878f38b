import type { Field, Scalar, Struct, Table } from "../model.js";
import { liveFields } from "../model.js";
import { camelCase } from "../names.js";

/** Words that cannot name a variable or a type, and the globals that generated code cannot do without. */
export const RESERVED = `
  any arguments as asserts await bigint boolean break case catch class const continue debugger default delete do
  else enum eval export extends false finally for function globalThis if implements import in infer Infinity
  instanceof interface intrinsic keyof let NaN never new null number object package private protected public
  readonly return static string super switch symbol this throw true try type typeof undefined unique unknown var
  void while with yield`
  .trim()
  .split(/\s+/);

export const quote = (text: string): string => JSON.stringify(text);

export function docComment(doc: readonly string[]): string[] {
  // The text must not end the comment, nor give the compiler a directive.
  const lines = doc.map((line) => line.replaceAll("*/", "*\\/").replaceAll("@ts-", "\\@ts-"));
  if (lines.length <= 1) return lines.map((line) => `/** ${line} */`);
  return ["/**", ...lines.map((line) => ` * ${line}`.trimEnd()), " */"];
}

/** A key in an object literal, where a bare `__proto__` would set the prototype. */
export function key(name: string): string {
  return name === "__proto__" ? '["__proto__"]' : name;
}

export function isInherited(name: string): boolean {
  return name in Object.prototype;
}

export function isBig(scalar: Scalar): boolean {
  return scalar === "int64" || scalar === "uint64";
}

export function literal(scalar: Scalar, value: bigint | number): string {
  if (scalar === "bool") return String(value !== 0n);
  if (isBig(scalar)) return `${value}n`;
  return Object.is(value, -0) ? "-0" : String(value);
}

/** `base + offset`, without a needless zero. */
export function plus(base: string, offset: number): string {
  return offset === 0 ? base : `${base} + ${offset}`;
}

export type Property = Field & { property: string };

/** The fields with their names in camelCase. Those that would then be the same keep the schema's spelling. */
export function propertiesOf(type: Table | Struct): Property[] {
  const fields = liveFields(type);
  const uses = new Map<string, number>();
  for (const { name } of fields) uses.set(camelCase(name), (uses.get(camelCase(name)) ?? 0) + 1);
  return fields.map((field) => {
    const property = camelCase(field.name);
    return { ...field, property: uses.get(property) === 1 ? property : field.name };
  });
}
