import type { Lines } from "../lines.js";
import type { Declaration, SchemaFile } from "../model.js";
import { Names } from "../names.js";
import { quote, RESERVED } from "./syntax.js";

/** The things that one declaration gives rise to. `type` and `value` share a name. */
export type Role = "type" | "value" | "input" | "read" | "write";

export interface Exported {
  name: string;
  input: string;
}

/** The names that a file's module exports. They depend on no other file, so neither does its output. */
function exportsOf(file: SchemaFile): Map<Declaration, Exported> {
  const root = file.root?.table;
  const all = [...new Set([...(root ? [root] : []), ...file.declarations])];
  const uses = new Map<string, number>();
  for (const { name } of all) uses.set(name, (uses.get(name) ?? 0) + 1);
  const keepsName = (declaration: Declaration): boolean =>
    declaration === root || uses.get(declaration.name) === 1;

  // Names from the schema come first, then qualified names, then those that we make up.
  const names = new Names(RESERVED);
  const claimed = [
    ...all.filter(keepsName).map((found) => [found, names.claim(found.name)] as const),
    ...all
      .filter((found) => !keepsName(found))
      .map((found) => [found, names.claim(found.fullName.replaceAll(".", "_"))] as const),
  ];
  return new Map(claimed.map(([found, name]) => [found, { name, input: names.claim(`${name}Input`) }]));
}

/** No name in a schema has a `$`, so these collide with none. */
function nameFor(exported: Exported, role: Role): string {
  if (role === "read" || role === "write") return `$${role}${exported.name}`;
  return role === "input" ? exported.input : exported.name;
}

/** One generated module: what things are called in it, and what it therefore imports. */
export class Scope {
  readonly file: SchemaFile;
  /** Functions for vectors and arrays, by name. Fields of the same type share one. */
  readonly helpers = new Map<string, Lines>();
  readonly #exports = new Map<SchemaFile, Map<Declaration, Exported>>();
  readonly #names: Names;
  readonly #imports = new Map<Declaration, { local: Exported; roles: Set<Role> }>();
  #usesSupport = false;

  constructor(file: SchemaFile) {
    this.file = file;
    const own = [...this.#exportsOf(file).values()].flatMap(({ name, input }) => [name, input]);
    this.#names = new Names([...RESERVED, "Uint8Array", "ArrayLike", ...own]);
  }

  #exportsOf(file: SchemaFile): Map<Declaration, Exported> {
    if (!this.#exports.has(file)) this.#exports.set(file, exportsOf(file));
    return this.#exports.get(file)!;
  }

  /** Something from spotwire/codec. */
  support(name: string): string {
    this.#usesSupport = true;
    return `$.${name}`;
  }

  /** A built-in type, which a table of the same name may hide. */
  global(name: "Uint8Array" | "ArrayLike"): string {
    const hidden = [...this.#exportsOf(this.file).values()].some((exported) => exported.name === name);
    return hidden ? `globalThis.${name}` : name;
  }

  /** What this module exports for one of its declarations, or for its root type. */
  exported(declaration: Declaration): Exported {
    return this.#exportsOf(this.file).get(declaration)!;
  }

  name(declaration: Declaration, role: Role): string {
    if (declaration.file === this.file) return nameFor(this.exported(declaration), role);
    let entry = this.#imports.get(declaration);
    if (!entry) {
      const { name, input } = this.#exportsOf(declaration.file).get(declaration)!;
      entry = { local: { name: this.#names.claim(name), input: this.#names.claim(input) }, roles: new Set() };
      this.#imports.set(declaration, entry);
    }
    entry.roles.add(role);
    return nameFor(entry.local, role);
  }

  /** Defines a helper function the first time that it is needed. */
  helper(name: string, define: () => Lines): string {
    if (!this.helpers.has(name)) this.helpers.set(name, define());
    return name;
  }

  importedFiles(): SchemaFile[] {
    return [...new Set([...this.#imports.keys()].map((declaration) => declaration.file))];
  }

  importLines(moduleOf: (file: SchemaFile) => string): string[] {
    const lines = this.importedFiles().map((file) => {
      const items = [...this.#imports]
        .filter(([declaration]) => declaration.file === file)
        .flatMap(([declaration, { local, roles }]) =>
          [...roles]
            .filter((role) => role !== "type" || !roles.has("value"))
            .map((role) => {
              const [theirs, ours] = [
                nameFor(this.#exportsOf(file).get(declaration)!, role),
                nameFor(local, role),
              ];
              const item = theirs === ours ? ours : `${theirs} as ${ours}`;
              return role === "type" || role === "input" ? `type ${item}` : item;
            }),
        );
      // A specifier is a URL, in which these three have a meaning.
      const path = quote(`./${moduleOf(file).replace(/[%#?]/g, encodeURIComponent)}.js`);
      const oneLine = `import { ${items.sort().join(", ")} } from ${path};`;
      return oneLine.length <= 110 ? oneLine : `import {\n  ${items.join(",\n  ")},\n} from ${path};`;
    });
    return this.#usesSupport ? ['import * as $ from "spotwire/codec";', ...lines] : lines;
  }
}
