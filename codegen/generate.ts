import type { OtherLanguage } from "./languages/dialects.js";
import { emitOtherLanguage } from "./languages/index.js";
import { loadSchema } from "./load.js";
import type { Output } from "./output.js";
import { isSource } from "./source.js";
import { emitTypeScript } from "./typescript/index.js";

export type Language = "ts" | OtherLanguage;

export interface GenerateOptions {
  files: readonly string[];
  /** The folder that the output is meant for. */
  out: string;
  language?: Language | undefined;
  includes?: readonly string[] | undefined;
}

/** Generates in memory, so that a failure touches no file. */
export function generate(options: GenerateOptions): { output: Output; warnings: string[] } {
  const { files, out, language = "ts", includes = [] } = options;
  // Given a binary schema, flatc skips its checks of what a language supports, and can crash.
  const binary = language !== "ts" && files.find((file) => !isSource(file));
  if (binary) throw new Error(`${binary}: ${language} needs a schema's .fbs source`);
  const schemas = files.map((file) => loadSchema(file, includes));
  return {
    output: language === "ts" ? emitTypeScript(schemas) : emitOtherLanguage(schemas, language, includes, out),
    warnings: [...new Set(schemas.flatMap((schema) => schema.warnings))],
  };
}
