import { writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Writer } from "../ts-impl/src/codec/index.js";
import { flatc, withScratch } from "./flatc.js";
import { declarationsOf, isScalar, liveFields, type Field, type Schema } from "./model.js";

function mayBeLost({ type, default: value }: Field): boolean {
  return value === 0 || (value === 0n && isScalar(type) && type.scalar === "uint64");
}

/** A FlatBuffer whose root has this many fields, each of them the same empty table. */
function emptyTables(count: number): Uint8Array {
  const writer = new Writer();
  writer.link(writer.open(0, undefined), writer.startTable(4, 0));
  const fields = Array.from({ length: count }, (_, id) => writer.field(id, 4, 4));
  writer.endTable();
  const empty = writer.startTable(4, 0);
  writer.endTable();
  for (const at of fields) writer.link(at, empty);
  return writer.take();
}

function parse({ type, default: value }: Field, text: string): bigint | number {
  // flatc prints few digits, which is enough for the sign of a zero.
  if (typeof value === "number") return text.startsWith("-") ? -0 : 0;
  if (type.kind !== "enum" || /^\d/.test(text)) return BigInt(text);
  const names = text.split(" ");
  return type.members.reduce(
    (bits, member) => (names.includes(member.name) ? bits | member.value : bits),
    0n,
  );
}

/**
 * A binary schema records two kinds of default as 0: a ulong of 2 ** 63 or more, and -0.0. flatc does know them,
 * and says so when it prints an empty table as JSON.
 */
export function recoverDefaults(schema: Schema, includes: readonly string[]): void {
  const tables = declarationsOf(schema)
    .filter((declaration) => declaration.kind === "table")
    .filter((table) => liveFields(table).some(mayBeLost));
  if (tables.length === 0) return;

  const [json] = withScratch((folder) => {
    const [probe, data] = [join(folder, "spotwire-defaults.fbs"), join(folder, "defaults.bin")];
    const fields = tables.map((table, id) => `t${id}: ${table.fullName};`).join("\n");
    const include = `include ${JSON.stringify(basename(schema.main.path))};`;
    writeFileSync(probe, `${include}\ntable SpotwireDefaults {${fields}}\nroot_type SpotwireDefaults;`);
    writeFileSync(data, emptyTables(tables.length));
    const flags = ["--json", "--strict-json", "--defaults-json", "--raw-binary"];
    return flatc([...flags, probe, "--", data], [dirname(schema.main.path), ...includes]).values();
  });
  // Every value becomes a string: JSON has no nan or inf, and would round large integers.
  const quoted = json!.toString().replace(/": ([^"{\s,]+)/g, '": "$1"');
  const printed = JSON.parse(quoted) as Record<string, Record<string, string>>;
  tables.forEach((table, id) => {
    for (const field of liveFields(table).filter(mayBeLost)) {
      field.default = parse(field, printed[`t${id}`]![field.name]!);
    }
  });
}
