import { loadSchema } from "./load.js";
import type { Output } from "./output.js";
import { emitTypeScript } from "./typescript/index.js";

export interface GenerateOptions {
  files: readonly string[];
  includes?: readonly string[] | undefined;
}

/** Generates in memory, so that a failure touches no file. */
export function generate({ files, includes = [] }: GenerateOptions): { output: Output; warnings: string[] } {
  const schemas = files.map((file) => loadSchema(file, includes));
  return {
    output: emitTypeScript(schemas),
    warnings: [...new Set(schemas.flatMap((schema) => schema.warnings))],
  };
}
