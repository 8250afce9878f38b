import { declarationsOf, isScalar, type Declaration, type Field, type Schema, type Type } from "./model.js";
import { banner } from "./output.js";
import { propertiesOf } from "./typescript/syntax.js";

/**
 * By full name: for an enum, the names of its values; for anything else, the type of each part that JSON cannot hold
 * as it is, which is a full name, `long` or `bytes`. With it, frames are shown and written as JSON with no flatc.
 */
export type Outline = Record<string, Record<string, string>>;

/** By a table's full name: what each scalar and vector is when it is absent, as JSON. */
export type Defaults = Record<string, Record<string, unknown>>;

function typeName(type: Type): string | undefined {
  if ("element" in type)
    return type.element.kind === "scalar" && type.element.scalar === "uint8"
      ? "bytes"
      : typeName(type.element);
  if ("fullName" in type) return type.fullName;
  return type.kind === "scalar" && type.scalar.endsWith("int64") ? "long" : undefined;
}

function defaultOf({ type, default: value }: Field): unknown {
  if (type.kind === "vector") return typeName(type) === "bytes" ? "" : [];
  if (!isScalar(type) || value === undefined) return undefined;
  if (type.kind === "enum") return type.members.find((member) => member.value === value)?.name;
  if (type.scalar === "bool") return Boolean(value);
  return typeName(type) === "long" ? String(value) : Number(value);
}

function partsOf(type: Declaration): [string, unknown][] | undefined {
  if (type.kind === "service") return undefined;
  if (type.kind === "enum") return type.members.map(({ name, value }) => [String(value), name]);
  if (type.kind === "union") return type.members.map((member) => [member.name, typeName(member.type)]);
  return propertiesOf(type).map((field) => [field.property, typeName(field.type)]);
}

export function printOutline(schema: Schema): string {
  const print = (entriesOf: typeof partsOf): string => {
    const lines = declarationsOf(schema).flatMap((type) => {
      const entries = entriesOf(type);
      return entries ? `  "${type.fullName}": ${JSON.stringify(Object.fromEntries(entries))},\n` : [];
    });
    return `{\n${lines.sort().join("")}};\n`;
  };
  const defaults = print((type) =>
    type.kind === "table" ? propertiesOf(type).map((field) => [field.property, defaultOf(field)]) : undefined,
  );
  return [
    `// ${banner("the wire schemas")}\nimport type { Defaults, Outline } from "../outline.js";\n`,
    `export const outline: Outline = ${print(partsOf)}`,
    `export const defaults: Defaults = ${defaults}`,
  ].join("\n");
}
