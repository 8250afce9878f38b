import { tablesOf, type Schema, type SchemaFile } from "../model.js";
import { addFile, stemsOf, type Output } from "../output.js";
import { SchemaError } from "../schema-error.js";
import { printModule } from "./module.js";
import { Scope } from "./scope.js";

/** A contract uses its codecs as its module loads, and in a circle of imports they may not exist yet. */
function refuseCircularContracts(scopes: Map<SchemaFile, Scope>): void {
  for (const service of [...scopes.keys()].flatMap((file) => file.declarations)) {
    if (service.kind !== "service") continue;
    const reached = new Set(tablesOf(service).map((table) => table.file));
    reached.delete(service.file);
    for (const file of reached) for (const next of scopes.get(file)!.importedFiles()) reached.add(next);
    if (reached.has(service.file)) {
      throw new SchemaError(
        service,
        undefined,
        "uses a file that uses this one; move it to a file of its own",
      );
    }
  }
}

/** One module for each file. */
export function emitTypeScript(schemas: Schema[]): Output {
  const stems = stemsOf(schemas);
  const moduleOf = (file: SchemaFile): string => stems.get(file.path)!;
  const output: Output = new Map();
  for (const schema of schemas) {
    const scopes = new Map(schema.files.map((file) => [file, new Scope(file)]));
    for (const [file, scope] of scopes) addFile(output, `${moduleOf(file)}.ts`, printModule(scope, moduleOf));
    refuseCircularContracts(scopes);
  }
  return output;
}
