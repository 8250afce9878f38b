import { declarationsOf, type Schema, type Type } from "./model.js";
import { banner } from "./output.js";
import { propertiesOf } from "./typescript/syntax.js";

/**
 * By full name: for an enum, the names of its values; for anything else, the declared type of each of its parts.
 * It lets `spotwire decode` name what it shows, with no flatc.
 */
export type Outline = Record<string, Record<string, string>>;

function part(name: string, type: Type): [string, string][] {
  if ("element" in type) return part(name, type.element);
  return "fullName" in type ? [[name, type.fullName]] : [];
}

export function printOutline(schema: Schema): string {
  const lines = declarationsOf(schema).flatMap((type) => {
    if (type.kind === "service") return [];
    const parts =
      type.kind === "enum"
        ? type.members.map(({ name, value }) => [String(value), name])
        : type.kind === "union"
          ? type.members.flatMap((member) => part(member.name, member.type))
          : propertiesOf(type).flatMap((field) => part(field.property, field.type));
    return `  "${type.fullName}": ${JSON.stringify(Object.fromEntries(parts))},\n`;
  });
  const head = `// ${banner("the wire schemas")}\nimport type { Outline } from "../outline.js";\n`;
  return `${head}\nexport const outline: Outline = {\n${lines.sort().join("")}};\n`;
}
