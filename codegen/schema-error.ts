import type { Declared } from "./model.js";
import { scanSource } from "./source.js";

/** Says something about a declaration or one of its members, with its file and line. */
export function located(declaration: Declared, member: string | undefined, message: string): string {
  const { path } = declaration.file;
  const subject = member === undefined ? declaration.fullName : `${declaration.fullName}.${member}`;
  const line = scanSource(path).get(subject)?.line;
  return `${path}${line === undefined ? "" : `:${line}`}: ${subject} ${message}`;
}

/** A schema that flatc accepts and Spotwire cannot use. */
export class SchemaError extends Error {
  override readonly name = "SchemaError";

  constructor(declaration: Declared, member: string | undefined, message: string) {
    super(located(declaration, member, message));
  }
}
