import type { Command } from "commander";

interface GenOptions {
  out: string;
  include?: string[];
  check?: true;
}

export function registerGen(program: Command): void {
  program
    .command("gen")
    .description("generate code from FlatBuffers schemas")
    .argument("<files...>", "schemas: .fbs, or .bfbs, which needs no flatc")
    .requiredOption("-o, --out <dir>", "where to write")
    .option("-I, --include <dir>", "where else to look for included schemas", (dir, dirs: string[] = []) => [
      ...dirs,
      dir,
    ])
    .option("--check", "write nothing, and fail if the output is missing or stale")
    .action(async (files: string[], options: GenOptions) => {
      const { generate } = await import("../../codegen/generate.js");
      const { staleFiles, writeOutput } = await import("../../codegen/output.js");
      const { output, warnings } = generate({ files, includes: options.include });
      for (const warning of warnings) console.error(`spotwire: warning: ${warning}`);
      if (!options.check) return writeOutput(options.out, output);
      const stale = staleFiles(options.out, output).map(([path]) => `\n  ${path}`);
      if (stale.length > 0) throw new Error(`missing or stale; run again without --check:${stale.join("")}`);
    });
}
