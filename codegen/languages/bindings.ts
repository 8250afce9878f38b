import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, posix, relative, resolve, sep } from "node:path";
import { flatc } from "../flatc.js";
import { print, type Lines } from "../lines.js";
import { loadSchema } from "../load.js";
import type { Schema } from "../model.js";
import { banner, type Output } from "../output.js";
import type { OtherLanguage } from "./dialects.js";

/** flatc's own code for a schema and all that it includes. */
export function bindingsOf(schema: Schema, language: OtherLanguage, includes: readonly string[]): Output {
  // Each file by name: with --gen-all, flatc's Python lacks its imports and included files lose their identifiers.
  const paths = schema.files.map((file) => file.path);
  const twice = paths
    .map((path) => basename(path))
    .find((name, index, names) => names.indexOf(name) !== index);
  if (twice && language === "cpp") {
    throw new Error(`two schemas are named ${twice}, and flatc would write one C++ header for both`);
  }
  const flags = [
    `--${language}`,
    "--gen-object-api",
    ...(language === "rust" ? ["--rust-module-root-file"] : []),
  ];
  const search = [...includes, dirname(schema.main.path)];
  if (language === "go") {
    // flatc 2.0.8 writes a broken file for each union that a schema includes. The union's own schema must come later, and replace it.
    const reach = new Map(paths.map((path) => [path, loadSchema(path, search).files.length]));
    paths.sort((left, right) => reach.get(right)! - reach.get(left)!);
  }
  const written = flatc([...flags, ...paths], search);
  written.delete("mod.rs");
  return new Map([...written].map(([path, bytes]) => [path.replaceAll(sep, "/"), bytes.toString()]));
}

/** flatc's mod.rs covers one schema, and none of our constants. */
export function writeRustRoot(output: Output): void {
  function modules(paths: string[][]): Lines {
    return [...new Set(paths.map((path) => path[0]!))].sort().flatMap((entry): Lines => {
      const name = entry.replace(/\.rs$/, "");
      if (name.endsWith("_generated")) return [`mod ${name};`, `pub use self::${name}::*;`];
      if (name !== entry) return [`pub mod ${name};`];
      const inside = paths.filter((path) => path[0] === entry).map((path) => path.slice(1));
      return [`pub mod ${name} {`, ["use super::*;", ...modules(inside)], "}"];
    });
  }
  const tree = modules([...output.keys()].map((path) => path.split("/")));
  output.set("mod.rs", print([`// ${banner("the schemas")}`, "#![allow(unused_imports)]", ...tree]));
}

/** The import path of a folder, by the go.mod at or above it. */
function goImportPath(folder: string): string | undefined {
  for (let root = folder; ; root = dirname(root)) {
    if (existsSync(join(root, "go.mod"))) {
      const module = /^\s*module\s+"?([^\s"]+)/m.exec(readFileSync(join(root, "go.mod"), "utf8"))?.[1];
      return module && posix.join(module, ...relative(root, folder).split(sep));
    }
    if (root === dirname(root)) return undefined;
  }
}

/** flatc imports another namespace by its bare path, which no Go module can resolve. */
export function qualifyGoImports(output: Output, out: string): void {
  const prefix = goImportPath(resolve(out));
  if (!prefix) return;
  const packages = new Set([...output.keys()].map((path) => posix.dirname(path)));
  for (const [path, text] of output) {
    const qualify = (line: string, alias: string, target: string): string =>
      packages.has(target) ? `\t${alias} "${prefix}/${target}"` : line;
    output.set(path, text.replace(/^\t(\w+) "([\w/]+)"$/gm, qualify));
  }
}
