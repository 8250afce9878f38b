import type { RequestMethod } from "../contract/contract.js";
import { messageOf } from "../core/errors.js";
import { FORMAT_TAGS } from "../wire/enums.js";
import type { Context, HandlerScope } from "./context.js";
import type { Delivery } from "./delivery.js";
import type { BoundMethod, BoundMethods } from "./handlers.js";
import { intercept, type InterceptedCall, type Interceptor } from "./interceptor.js";
import { metadataExcess } from "./metadata.js";
import { decodePayload } from "./payload.js";
import { isOwnRefusal } from "./replies.js";
import type { Target } from "./target.js";

/** One call with all that it takes to run it. */
export interface Invocation {
  readonly delivery: Delivery;
  readonly bound: BoundMethod;
  readonly target: Target;
  /** Called exactly once, after the caller has been answered. */
  done(): void;
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

/** Runs handlers of every kind, and turns each outcome into the caller's answer. It makes no promise unless the handler does. */
export class Invoker {
  constructor(
    readonly scope: HandlerScope,
    private readonly interceptors: readonly Interceptor[],
  ) {}

  /** CL-11: finds the call's handler, or refuses the call. */
  match(delivery: Delivery, methods: BoundMethods): BoundMethod | undefined {
    const { packet, target, metadata } = delivery.frame;
    const bound = methods.get(packet);
    if (!bound) return void delivery.refuse("NotFound", `"${target}" has no method "${packet}"`);
    if ((bound.method.kind === "request") !== delivery.isRequest) {
      const kind = delivery.isRequest
        ? "one-way, and sends no reply"
        : "a request, and cannot be sent one-way";
      return void delivery.refuse("TypeMismatch", `"${packet}" of "${target}" is ${kind}`);
    }
    const excess = metadata && metadataExcess(metadata, this.scope.env.limits.metadataBytes);
    return excess ? void delivery.refuse("CapacityExceeded", excess) : bound;
  }

  run(invocation: Invocation, context: Context): void {
    const { delivery, bound } = invocation;
    if (this.scope.stopped) {
      delivery.refuse("ShuttingDown", "the host stopped before this call's turn");
    } else if (this.scope.env.clock.now() >= delivery.expiresAt) {
      delivery.refuse("DeadlineExceeded", "the request expired in the queue");
    } else {
      let payload: unknown;
      try {
        payload = decodePayload(bound.method.input, delivery.frame, delivery.frame.packet, true);
      } catch (error) {
        return this.mismatch(invocation, error);
      }
      if (!(payload instanceof Promise)) return this.handle(invocation, context, payload);
      return void payload.then(
        (value) => this.handle(invocation, context, value),
        (error: unknown) => this.mismatch(invocation, error),
      );
    }
    invocation.done();
  }

  /** ER-4: the log gets the cause, and whoever is told of the failure gets only this id. */
  logFailure(err: unknown, target: string, packet: string): string {
    const { random, monitor } = this.scope.env;
    const errorId = random.uuid();
    monitor.log.error({ err, errorId, target, packet }, "a handler failed");
    return errorId;
  }

  private mismatch(invocation: Invocation, error: unknown): void {
    invocation.delivery.refuse("TypeMismatch", messageOf(error));
    invocation.done();
  }

  private handle(invocation: Invocation, context: Context, payload: unknown): void {
    let result: unknown;
    try {
      result = this.call(invocation, context, payload);
      if (isThenable(result)) {
        return void Promise.resolve(result).then(
          (value) => this.settle(invocation, context, true, value),
          (error: unknown) => this.settle(invocation, context, false, error),
        );
      }
    } catch (error) {
      return this.settle(invocation, context, false, error);
    }
    this.settle(invocation, context, true, result);
  }

  private call({ bound, delivery, target }: Invocation, context: Context, payload: unknown): unknown {
    if (this.interceptors.length === 0) return bound.handle(context, payload);
    const { packet } = delivery.frame;
    const call: InterceptedCall = {
      kind: bound.method.kind,
      target,
      packet,
      payload,
      metadata: context.metadata,
    };
    return intercept(this.interceptors, call, () => bound.handle(context, call.payload));
  }

  private settle(invocation: Invocation, context: Context, succeeded: boolean, outcome: unknown): void {
    const { delivery } = invocation;
    const method = invocation.bound.method as RequestMethod;
    context.finish();
    try {
      if (succeeded) {
        if (delivery.isRequest)
          delivery.succeed(FORMAT_TAGS[method.output.format], method.output.encode(outcome));
      } else if (!isOwnRefusal(outcome)) {
        throw outcome;
      } else if (outcome.detail === undefined || !delivery.isRequest) {
        delivery.fail("Rejected", outcome.message, { notRun: false });
      } else {
        const detail = {
          format: FORMAT_TAGS[method.refusal.format],
          payload: method.refusal.encode(outcome.detail),
        };
        delivery.fail("Rejected", outcome.message, { notRun: false, ...detail });
      }
    } catch (error) {
      const errorId = this.logFailure(error, delivery.frame.target, delivery.frame.packet);
      const message = `the handler of "${delivery.frame.packet}" failed; its host's log has the error ${errorId}`;
      delivery.fail("InternalFailure", message, { notRun: false, errorId });
    }
    invocation.done();
  }
}
