import { messageOf } from "../../../ts-impl/src/core/errors.js";
import { DEFAULT_LIMITS } from "../../../ts-impl/src/core/settings.js";

async function standardInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((length += chunk.length) > DEFAULT_LIMITS.messageBytes)
      throw new Error(`the payload is over the limit of ${DEFAULT_LIMITS.messageBytes / 2 ** 20} MiB`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch (cause) {
    throw new Error("the payload is not UTF-8", { cause });
  }
}

/** Checked, but not written anew, which would round large integers. Empty for no payload. */
export async function readPayload(argument: string | undefined): Promise<string> {
  if (argument === undefined) return "";
  const json = (argument === "-" ? await standardInput() : argument).trim();
  // An empty pipe is more likely a failure upstream than a wish to send nothing.
  if (json === "") throw new Error("the payload is empty; leave it out to send none");
  try {
    JSON.parse(json);
  } catch (cause) {
    throw new Error(`the payload is not JSON (a string needs double quotes): ${messageOf(cause)}`, { cause });
  }
  return json;
}
