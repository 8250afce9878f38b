import { isScalar, type Enum, type ScalarType, type SchemaFile } from "./model.js";
import { SchemaError } from "./schema-error.js";
import { scanSource } from "./source.js";

/** A number, or the names of one or more members of an enum. */
function parseUnsigned(type: ScalarType | Enum, text: string): bigint {
  if (type.kind !== "enum" || /^[\d+-]/.test(text)) return BigInt(text.replace(/^[+-]/, ""));
  const names = text.split(" ").map((name) => name.slice(name.lastIndexOf(".") + 1));
  return type.members.reduce((bits, { name, value }) => (names.includes(name) ? bits | value : bits), 0n);
}

/**
 * A binary schema records two kinds of default as 0: a ulong of 2 ** 63 or more, and -0.0. These are taken from
 * the source. It drops the default of a string or a vector too, which flatc 2.0.8 refuses, and so do we.
 */
export function recoverDefaults(file: SchemaFile): void {
  const source = scanSource(file.path);
  for (const table of file.declarations.filter((declaration) => declaration.kind === "table")) {
    for (const field of table.fields) {
      const { type } = field;
      const written = source.get(`${table.fullName}.${field.name}`)?.default;
      if (written === undefined) continue;
      if (type.kind === "string" || type.kind === "vector") {
        throw new SchemaError(table, field.name, "has a default, which only scalars can have");
      }
      const text = written.replace(/["']/g, "").trim();
      if (field.default === 0 && text.startsWith("-")) field.default = -0;
      if (field.default === 0n && isScalar(type) && type.scalar === "uint64") {
        field.default = parseUnsigned(type, text);
      }
    }
  }
}
