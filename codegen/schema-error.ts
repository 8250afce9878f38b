import { existsSync, readFileSync } from "node:fs";
import type { Declared } from "./model.js";

/**
 * Says something about a declaration or one of its members, with its file and line. A binary schema has no line
 * numbers, so the line comes from the source, where there is one.
 */
export function located(declaration: Declared, member: string | undefined, message: string): string {
  const { path } = declaration.file;
  const subject = member === undefined ? declaration.fullName : `${declaration.fullName}.${member}`;
  const source = path.endsWith(".fbs") && existsSync(path) ? readFileSync(path, "utf8") : "";
  const head = String.raw`\b(?:table|struct|enum|union|rpc_service)\s+${declaration.name}\b`;
  const pattern = new RegExp(member === undefined ? head : String.raw`${head}[^]*?\b${member}(?=\s*[:(])`);
  const match = pattern.exec(source.replace(/\/\/.*/g, ""));
  const line = match?.input.slice(0, match.index + match[0].length).split("\n").length;
  return `${path}${line === undefined ? "" : `:${line}`}: ${subject} ${message}`;
}

/** A schema that flatc accepts and Spotwire cannot use. */
export class SchemaError extends Error {
  override readonly name = "SchemaError";

  constructor(declaration: Declared, member: string | undefined, message: string) {
    super(located(declaration, member, message));
  }
}
