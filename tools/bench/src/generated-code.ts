import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import ts from "typescript";

const root = join(import.meta.dirname, "../../..");

const GENERATORS = {
  spotwire: [process.execPath, join(root, "dist/tools/cli/main.js"), "gen"],
  flatc: [process.env.FLATC ?? "flatc", "--ts", "--gen-object-api"],
} as const;

/** Generates TypeScript from one of the repository's schemas, and gives all that it exports. */
export async function generatedBy<Exports>(
  generator: keyof typeof GENERATORS,
  schema: string,
): Promise<Exports> {
  // Here, so that the code finds its packages.
  const out = mkdtempSync(join(import.meta.dirname, "generated-"));
  try {
    const [program, ...args] = GENERATORS[generator];
    execFileSync(program, [...args, "-o", out, join(root, schema)]);
    const names = readdirSync(out, { recursive: true, encoding: "utf8" }).filter((name) =>
      name.endsWith(".ts"),
    );
    const modules = names.map((name) => {
      // flatc 2.0.8 leaves the extension off its imports.
      const source = readFileSync(join(out, name), "utf8").replace(/(from '\.[^']*?)(\.js)?'/g, "$1.js'");
      const path = join(out, name.replace(/ts$/, "js"));
      const compilerOptions = { target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.ES2022 };
      writeFileSync(path, ts.transpileModule(source, { compilerOptions }).outputText);
      return pathToFileURL(path).href;
    });
    return Object.assign(
      {},
      ...(await Promise.all(modules.map((url) => import(url) as Promise<object>))),
    ) as Exports;
  } finally {
    rmSync(out, { recursive: true });
  }
}
