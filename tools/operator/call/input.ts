import { readFile } from "node:fs/promises";
import { ConfigError, messageOf } from "../../../ts-impl/src/core/errors.js";
import { DEFAULT_LIMITS } from "../../../ts-impl/src/core/settings.js";
import { createHost } from "../../../ts-impl/src/host/create-host.js";
import type { TrustProfile } from "../../../ts-impl/src/transport/trust.js";

/** It drops a byte order mark. */
function textOf(bytes: Uint8Array, what: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(`${what} is not UTF-8; save it as that`, { cause });
  }
}

async function standardInput(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((length += chunk.length) > DEFAULT_LIMITS.messageBytes)
      throw new Error(`the payload is over the limit of ${DEFAULT_LIMITS.messageBytes / 2 ** 20} MiB`);
  }
  return Buffer.concat(chunks);
}

/** Checked, but not written anew, which would round large integers. Empty for no payload. */
export async function readPayload(argument: string | undefined): Promise<string> {
  if (argument === undefined) return "";
  const json = (argument === "-" ? textOf(await standardInput(), "the payload") : argument).trim();
  // An empty pipe is more likely a failure upstream than a wish to send nothing.
  if (json === "") throw new Error("the payload is empty; leave it out to send none");
  try {
    JSON.parse(json);
  } catch (cause) {
    throw new Error(`the payload is not JSON (a string needs double quotes): ${messageOf(cause)}`, { cause });
  }
  return json;
}

export async function readTrust(file: string): Promise<TrustProfile> {
  const bytes = await readFile(file).catch((cause: unknown) => {
    throw new Error(`cannot read the trust profile ${file}: ${messageOf(cause)}`, { cause });
  });
  const text = textOf(bytes, file);
  const fault = (what: string): Error =>
    new Error(`${file} is not a profile from \`spotwire keygen\`: ${what}`);
  let trust: TrustProfile | null;
  try {
    trust = JSON.parse(text) as TrustProfile | null;
  } catch {
    // The parser's message quotes the text, and so may quote the secret key.
    throw fault("it is not JSON");
  }
  if (typeof trust !== "object" || trust === null) throw fault("it is not a JSON object");
  try {
    createHost({ meshes: [{ name: "check", trust }], logLevel: "silent" });
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const faults = error.faults.map(
      ({ path, message }) => `${path.replace(/^.*?\.trust\.?/, "") || "it"} ${message}`,
    );
    throw fault(faults.join("; "));
  }
  return trust;
}
