import type { Codec } from "../contract/codec.js";
import type { Method } from "../contract/contract.js";
import { MAX_DELAY_MS } from "../core/clock.js";
import type { Environment } from "../core/environment.js";
import { notRun } from "../core/errors.js";
import { nameFault } from "../core/names.js";
import { overLimit } from "../core/settings.js";
import { FORMAT_TAGS } from "../wire/enums.js";
import { TargetKind, type Reply } from "../wire/generated/message.js";
import { Call, CallTracker, type OutgoingFrame } from "./call.js";
import { intercept, type InterceptedCall, type Interceptor } from "./interceptor.js";
import { toEntries, type Metadata } from "./metadata.js";
import { encodeArgument } from "./payload.js";
import { targetName, type Target } from "./target.js";

/** Options of a send. */
export interface SendOptions {
  readonly metadata?: Metadata | undefined;
  /** Stops the waiting: the call rejects with the signal's reason. A handler that has started runs on. */
  readonly signal?: AbortSignal | undefined;
}

/** Options of a request. */
export interface RequestOptions extends SendOptions {
  /** How long to wait for the reply, in place of `timeouts.requestMs`. */
  readonly timeoutMs?: number | undefined;
}

/** What is the same in every call of one method on one target. */
export interface Operation {
  readonly target: Target;
  readonly packet: string;
  readonly kind: Method["kind"];
  readonly input: Codec;
  readonly read: (reply: Reply) => unknown;
}

/** On whose behalf a call is made: the application's, or that of a handler at work. */
export interface Sender {
  /** Throws if this sender may not start a call now. */
  admit(target: Target): void;
  /** CL-13: metadata that its calls carry unless they override it. */
  inherited(): Metadata | undefined;
}

/** Finds a call its link, or fails it. */
export type Route = (target: Target, call: Call) => void;

const TARGET_KINDS: Readonly<Record<Target["kind"], TargetKind>> = {
  channel: TargetKind.Channel,
  node: TargetKind.Node,
};

/** Where every outgoing call starts: interceptors, encoding, limits, and then its route. */
export class Outbox {
  readonly tracker: CallTracker;

  constructor(
    private readonly env: Environment,
    private readonly route: Route,
    private readonly interceptors: readonly Interceptor[],
  ) {
    this.tracker = new CallTracker(env);
  }

  call(sender: Sender, operation: Operation, payload: unknown, options?: RequestOptions): Promise<unknown> {
    const inherited = sender.inherited();
    const metadata = inherited ? { ...inherited, ...options?.metadata } : options?.metadata;
    if (this.interceptors.length === 0) return this.start(sender, operation, payload, metadata, options);

    const { kind, target, packet } = operation;
    const call: InterceptedCall = { kind, target, packet, payload, metadata: { ...metadata } };
    return intercept(this.interceptors, call, () =>
      this.start(sender, operation, call.payload, call.metadata, options),
    );
  }

  private start(
    sender: Sender,
    operation: Operation,
    payload: unknown,
    metadata: Metadata | undefined,
    options: RequestOptions | undefined,
  ): Promise<unknown> {
    return new Promise((resolve, reject) => {
      options?.signal?.throwIfAborted();
      sender.admit(operation.target);
      const frame = this.frameOf(operation, payload, metadata);
      const expectation =
        operation.kind === "request"
          ? { timeoutMs: this.timeoutOf(options), read: operation.read }
          : undefined;
      this.route(
        operation.target,
        new Call(this.tracker, frame, expectation, options?.signal, resolve, reject),
      );
    });
  }

  private frameOf({ target, packet, input }: Operation, value: unknown, metadata?: Metadata): OutgoingFrame {
    const { messageBytes, metadataBytes } = this.env.limits;
    const payload = encodeArgument(input, value, packet);
    if (payload.length > messageBytes) {
      throw notRun(
        "CapacityExceeded",
        overLimit("message", payload.length, "limits.messageBytes", messageBytes),
      );
    }
    return {
      callId: 0,
      timeLeftMs: 0,
      kind: TARGET_KINDS[target.kind],
      format: FORMAT_TAGS[input.format],
      target: targetName(target),
      packet,
      payload,
      metadata: metadata && toEntries(metadata, metadataBytes),
    };
  }

  private timeoutOf(options: RequestOptions | undefined): number {
    const timeoutMs = options?.timeoutMs ?? this.env.timeouts.requestMs;
    if (timeoutMs > 0 && timeoutMs <= MAX_DELAY_MS) return Math.ceil(timeoutMs);
    throw notRun(
      "InvalidOperation",
      `timeoutMs must be above 0 and at most ${MAX_DELAY_MS}, not ${timeoutMs}`,
    );
  }
}

/** Throws `InvalidOperation` for an id or a name that cannot go on the wire. */
export function checkName(what: string, name: unknown): void {
  const fault = nameFault(name);
  if (fault) throw notRun("InvalidOperation", `the ${what} ${fault}`);
}
