import {
  bytes,
  contract,
  oneWay,
  request,
  typed,
  type Clients,
  type Codec,
} from "../../../ts-impl/src/index.js";

export interface Call {
  channel?: string;
  mesh?: string;
  rid?: string;
  contract?: string;
  packet: string;
  one_way?: boolean;
  json?: unknown;
  bytes?: string;
  metadata?: Record<string, string>;
  timeout_ms?: number;
}

/** Calls through a contract with this one method, as an application with that contract would. */
export async function makeCall(caller: Clients, call: Call, signal?: AbortSignal): Promise<object> {
  const [codec, payload]: [Codec, unknown] =
    call.bytes === undefined ? [typed(), call.json] : [bytes, Buffer.from(call.bytes, "base64")];
  const method = call.one_way ? oneWay(codec) : request(codec, codec, typed<unknown>());
  const target = contract(call.channel ?? call.contract!, { [call.packet]: method });
  const client =
    call.channel === undefined ? caller.node(target, call.mesh!, call.rid!) : caller.channel(target);
  const options = { metadata: call.metadata, timeoutMs: call.timeout_ms, signal };
  const result: unknown = await client[call.packet]!(payload, options);
  return result instanceof Uint8Array ? { bytes: Buffer.from(result).toString("base64") } : { json: result };
}
