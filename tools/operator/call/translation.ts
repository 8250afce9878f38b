import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { flatc, FlatcError, withScratch } from "../../../codegen/flatc.js";
import { loadSchema } from "../../../codegen/load.js";
import { declarationsOf, type Method, type Schema, type Table } from "../../../codegen/model.js";
import { isSource } from "../../../codegen/source.js";
import type { RawPayload } from "../../../ts-impl/src/calls/payload.js";
import { shown } from "../dashboard/page/words.js";

/** Between the JSON that an operator reads and writes, and the payloads of one method. */
export interface Translation {
  /** Undefined if it is not known. */
  readonly oneWay: boolean | undefined;
  encode(json: string): RawPayload;
  /** Empty for no payload. */
  decode(payload: RawPayload, as: "output" | "refusal"): string;
}

export const untyped: Translation = {
  oneWay: undefined,
  encode: (json) => ({ format: "json", bytes: Buffer.from(json) }),
  decode: ({ format, bytes }) =>
    format === "json"
      ? Buffer.from(bytes).toString()
      : JSON.stringify({ format, base64: Buffer.from(bytes).toString("base64") }),
};

/** JSON has no such numbers. flatc writes them bare, and reads them as strings too. */
const STRING_OR_NOT_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"|-?(?:nan|inf)/g;

function methodOf(schema: Schema, contract: string, packet: string): Method {
  const services = declarationsOf(schema).filter((declaration) => declaration.kind === "service");
  const candidates = services.filter((service) => contract === "" || service.contract === contract);
  const names = (all: string[]): string => all.map(shown).join(", ") || "none";
  if (candidates.length === 0) {
    const known = names(services.map((service) => service.contract));
    throw new Error(`the schema has no contract ${shown(contract)}; it has: ${known}`);
  }
  const methods = candidates.flatMap((service) => service.methods);
  const [method, twin] = methods.filter((each) => each.packet === packet);
  if (twin)
    throw new Error(`several contracts of the schema have ${shown(packet)}; give a schema with only one`);
  if (method) return method;
  const known = names(methods.map((each) => each.packet));
  throw new Error(`the schema's contract has no packet ${shown(packet)}; it has: ${known}`);
}

/** flatc turns JSON into FlatBuffers and back, so that this needs no codec of its own. */
export function bySchema(
  file: string,
  includes: readonly string[],
  contract: string,
  packet: string,
): Translation {
  if (!isSource(file)) throw new Error(`${file}: --schema takes a schema's .fbs source`);
  const schema = loadSchema(file, includes);
  const method = methodOf(schema, contract, packet);

  const convert = (table: Table, what: string, input: string | Uint8Array): Buffer =>
    withScratch((folder) => {
      const path = join(folder, typeof input === "string" ? "payload.json" : "payload.bin");
      writeFileSync(path, input);
      // flatc writes the file identifier of the file that it is given, and a root type's codec demands its own.
      const source = table.file.root?.table === table ? table.file : schema.main;
      const common = ["--strict-json", "--root-type", table.fullName, source.path];
      const args =
        typeof input === "string"
          ? ["--binary", ...common, path]
          : ["--json", "--raw-binary", "--defaults-json", "--natural-utf8", ...common, "--", path];
      try {
        const [output] = flatc(args, [...includes, dirname(schema.main.path)]).values();
        if (!output) throw new FlatcError("it is empty");
        return output;
      } catch (cause) {
        if (!(cause instanceof FlatcError)) throw cause;
        const said = cause.message.replace(/^\S*payload\.json[:(]\s*(\d+)[:,\d\s)]*(error: )?/, "line $1: ");
        throw new Error(`flatc cannot convert ${what} (${table.fullName}): ${said}`, { cause });
      }
    });

  return {
    oneWay: method.output === undefined,
    encode(json) {
      if (!/^(\{|$)/.test(json))
        throw new Error(`the payload must be an object, for ${method.input.fullName}`);
      return { format: "flatbuffers", bytes: convert(method.input, "the payload", json || "{}") };
    },
    decode(payload, as) {
      const table = method[as];
      if (!table || payload.format !== "flatbuffers") return untyped.decode(payload, as);
      const text = convert(table, "the reply", payload.bytes).toString();
      return text
        .trimEnd()
        .replace(STRING_OR_NOT_FINITE, (found) => (found[0] === '"' ? found : `"${found}"`));
    },
  };
}
