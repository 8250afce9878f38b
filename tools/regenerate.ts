// Rewrites all generated code that is committed; with --check, fails if any is stale.
import { generate } from "../codegen/generate.js";
import { staleFiles, writeOutput } from "../codegen/output.js";
import { packagePath } from "./package-root.js";

const COMMITTED = [
  { files: ["codegen/reflection.fbs"], out: "codegen/generated" },
  { files: ["schemas/wire/frame.fbs"], out: "ts-impl/src/wire/generated" },
];

for (const { files, out } of COMMITTED) {
  const { output } = generate({ files: files.map(packagePath) });
  if (!process.argv.includes("--check")) writeOutput(packagePath(out), output);
  for (const [path] of staleFiles(packagePath(out), output)) {
    console.error(`${path} is stale; run: npm run gen`);
    process.exitCode = 1;
  }
}
