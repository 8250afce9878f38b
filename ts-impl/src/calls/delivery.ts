import type { Environment } from "../core/environment.js";
import type { ErrorCode as CodeName } from "../core/errors.js";
import type { DropReason } from "../core/events.js";
import { ErrorCode, type PayloadFormat, type Reply, type Routed } from "../wire/generated/message.js";
import { costOf } from "./call.js";

/** The other end of the link that brought a call. */
export interface Origin {
  readonly rid: string;
  /** SD-4: it has sent Sealed, so what comes now came after this host began to stop. */
  readonly sealed: boolean;
  reply(reply: Reply): void;
}

/** What goes with a failure, besides its code and message. */
export interface FailureDetails {
  readonly notRun: boolean;
  readonly errorId?: string;
  readonly format?: PayloadFormat;
  readonly payload?: Uint8Array | undefined;
}

const DROP_REASONS: Partial<Record<CodeName, DropReason>> = {
  NotFound: "notFound",
  TypeMismatch: "typeMismatch",
  CapacityExceeded: "overLimit",
  DeadlineExceeded: "expired",
  ShuttingDown: "shuttingDown",
  Unavailable: "unavailable",
  Rejected: "rejected",
};

/** Messages can quote users' input, and a Reply has to fit its envelope (FR-8). */
const MAX_MESSAGE_LENGTH = 4_000;

/** One incoming call, and the way to answer it. */
export class Delivery {
  /** FC-1: what it counts for in credit and in the job queue. */
  readonly cost: number;
  /** CL-10: by the host's clock. */
  readonly expiresAt: number;

  constructor(
    private readonly env: Environment,
    readonly origin: Origin,
    readonly frame: Routed,
    frameLength: number,
  ) {
    this.cost = costOf(frameLength);
    this.expiresAt =
      frame.callId !== 0 && frame.timeLeftMs !== 0 ? env.clock.now() + frame.timeLeftMs : Infinity;
  }

  get isRequest(): boolean {
    return this.frame.callId !== 0;
  }

  succeed(format: PayloadFormat, payload: Uint8Array | undefined): void {
    this.origin.reply({ callId: this.frame.callId, format, payload, failure: undefined });
  }

  /** Turns the call away before its handler. */
  refuse(code: CodeName, message: string): void {
    this.fail(code, message, { notRun: true });
  }

  /** CL-9: a request's caller is told; a send's is not there to tell, so it is logged and counted. */
  fail(code: CodeName, text: string, { notRun, errorId, format = 0, payload }: FailureDetails): void {
    const { callId, packet, target } = this.frame;
    const message = text.slice(0, MAX_MESSAGE_LENGTH).toWellFormed();
    if (this.isRequest) {
      this.origin.reply({
        callId,
        format,
        payload,
        failure: { code: ErrorCode[code], notRun, message, errorId },
      });
    } else {
      const what = `"${packet}" to "${target}" from ${this.origin.rid}`;
      this.env.monitor.drop(DROP_REASONS[code] ?? "handlerFailed", `${what}: ${message}`);
    }
  }
}
