import { bytes } from "../contract/codec.js";
import type { Contract, Method, Methods, RequestMethod } from "../contract/contract.js";
import { notRun } from "../core/errors.js";
import { FORMAT_TAGS } from "../wire/enums.js";
import type { Client, Clients } from "./clients.js";
import type { Metadata } from "./metadata.js";
import { checkName, type Operation, type Outbox, type RequestOptions, type Sender } from "./outbox.js";
import type { RawPayload } from "./payload.js";
import { readRawReply, readReply } from "./replies.js";
import { targetName, type Target } from "./target.js";

/** Makes clients for one sender. The host and every handler's context are callers. */
export abstract class Caller implements Clients, Sender {
  readonly #outbox: Outbox;

  constructor(outbox: Outbox) {
    this.#outbox = outbox;
  }

  abstract admit(target: Target): void;
  abstract inherited(): Metadata | undefined;

  channel<M extends Methods>(contract: Contract<M>): Client<M> {
    return this.#client(contract, { kind: "channel", channel: contract.name });
  }

  node<M extends Methods>(contract: Contract<M>, mesh: string, rid: string): Client<M> {
    return this.#client(contract, { kind: "node", mesh, rid, contract: contract.name });
  }

  request(
    target: Target,
    packet: string,
    payload: RawPayload,
    options?: RequestOptions,
  ): Promise<RawPayload> {
    return this.#untyped("request", target, packet, payload, options) as Promise<RawPayload>;
  }

  async send(target: Target, packet: string, payload: RawPayload, options?: RequestOptions): Promise<void> {
    await this.#untyped("oneWay", target, packet, payload, options);
  }

  /** A plain object: a Proxy that answered to every name would look like a promise. */
  #client<M extends Methods>({ methods }: Contract<M>, target: Target): Client<M> {
    const client: Record<string, unknown> = {};
    for (const packet in methods) {
      const method = methods[packet] as Method;
      const operation: Operation = {
        target,
        packet,
        kind: method.kind,
        input: method.input,
        read: (reply) => readReply(reply, packet, method as RequestMethod),
      };
      client[packet] = (payload: unknown, options?: RequestOptions) =>
        this.#outbox.call(this, operation, payload, options);
    }
    return client as Client<M>;
  }

  async #untyped(
    kind: Method["kind"],
    target: Target,
    packet: string,
    payload: RawPayload,
    options: RequestOptions | undefined,
  ): Promise<unknown> {
    checkName("target's name", targetName(target));
    checkName("packet name", packet);
    if (!Object.hasOwn(FORMAT_TAGS, payload.format)) {
      throw notRun("InvalidOperation", `the format must be one of ${Object.keys(FORMAT_TAGS).join(", ")}`);
    }
    const input = { ...bytes, format: payload.format, encode: (raw: RawPayload) => bytes.encode(raw.bytes) };
    return this.#outbox.call(this, { target, packet, kind, input, read: readRawReply }, payload, options);
  }
}
