import { print } from "../lines.js";
import { declarationsOf, type Schema } from "../model.js";
import { Names } from "../names.js";
import { addFile, banner, type Output } from "../output.js";
import { bindingsOf, qualifyGoImports, writeRustRoot } from "./bindings.js";
import { contractGroup, PROTOCOL, type Group } from "./constants.js";
import { DIALECTS, type Dialect, type OtherLanguage } from "./dialects.js";

function printGroup(dialect: Dialect, group: Group): string {
  const names = new Names();
  const body = group.constants.flatMap((constant) => {
    const { value } = constant;
    const literal =
      typeof value === "number"
        ? String(value)
        : `"${value.replace(/[^\w .:/-]/gu, (odd) => dialect.escape(odd))}"`;
    const name = names.claim(dialect.spell(constant.name, group));
    return [`${dialect.comment} ${constant.doc}`, dialect.declare(name, literal, constant)];
  });
  return print([`${dialect.comment} ${banner(group.source)}`, "", ...dialect.wrap(group, body)]);
}

/** flatc's bindings, the protocol's constants, and the names of each contract. */
export function emitOtherLanguage(
  schemas: Schema[],
  language: OtherLanguage,
  includes: readonly string[],
  out: string,
): Output {
  const output: Output = new Map();
  for (const schema of schemas) {
    for (const [path, text] of bindingsOf(schema, language, includes)) addFile(output, path, text);
  }
  const services = schemas.flatMap(declarationsOf).filter((declaration) => declaration.kind === "service");
  for (const group of [PROTOCOL, ...services.map(contractGroup)]) {
    const path = DIALECTS[language].path(group);
    addFile(output, path.join("/"), printGroup(DIALECTS[language], group));
    if (language !== "python") continue;
    for (let depth = 1; depth < path.length; depth++)
      output.set([...path.slice(0, depth), "__init__.py"].join("/"), "");
  }
  if (language === "rust") writeRustRoot(output);
  if (language === "go") qualifyGoImports(output, out);
  return output;
}
