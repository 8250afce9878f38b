import type { Command } from "commander";
import { includeOption } from "./gen.js";

export function registerCompat(program: Command): void {
  program
    .command("compat")
    .description(
      "list the changes between two versions of a schema that break the wire, and fail if there are any",
    )
    .argument("<old>", "the version in use: .fbs or .bfbs")
    .argument("<new>", "the version to follow it")
    .addOption(includeOption())
    .action(async (older: string, newer: string, { include }: { include?: string[] }) => {
      const { breakingChanges } = await import("../../codegen/compat.js");
      const { loadSchema } = await import("../../codegen/load.js");
      const changes = breakingChanges(loadSchema(older, include), loadSchema(newer, include));
      console.log(changes.length > 0 ? changes.join("\n") : "No change breaks the wire.");
      if (changes.length > 0) process.exitCode = 1;
    });
}
