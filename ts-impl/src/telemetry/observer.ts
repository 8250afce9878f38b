import {
  context,
  SpanKind,
  SpanStatusCode,
  trace,
  type Attributes,
  type Context,
  type Histogram,
  type Meter,
  type Span,
} from "@opentelemetry/api";
import type { Clock } from "../core/clock.js";
import { SpotwireError } from "../core/errors.js";
import type { Activity, Observation, Telemetry, Trace } from "../core/telemetry.js";
import type { Sdk } from "./sdk.js";
import { contextOf, traceOf } from "./trace-context.js";

/** In seconds. The SDK's own start at 5, which suits milliseconds. */
const BUCKETS = [
  0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30,
];

type Histograms = Partial<Record<Activity["role"] | "wait", Histogram>>;

function histogramsOf(meter: Meter): Histograms {
  const seconds = (name: string, description: string): Histogram =>
    meter.createHistogram(`spotwire.${name}`, {
      description,
      unit: "s",
      advice: { explicitBucketBoundaries: BUCKETS },
    });
  return {
    call: seconds("call.duration", "From a call's start to its reply, or for a send, to its acceptance"),
    handler: seconds("handler.duration", "From a handler's start to its answer"),
    wait: seconds("handler.wait", "From a message's arrival to its handler's start"),
    move: seconds("move.duration", "One try at moving an object and its members to another node"),
  };
}

function spanKindOf({ role, oneWay }: Activity): SpanKind {
  if (role === "call" || role === "forward" || role === "move")
    return oneWay ? SpanKind.PRODUCER : SpanKind.CLIENT;
  if (role === "hook") return SpanKind.INTERNAL;
  return oneWay ? SpanKind.CONSUMER : SpanKind.SERVER;
}

/** Turns a host's activities into spans and durations. */
export class Observer implements Telemetry {
  readonly histograms: Histograms;

  constructor(
    readonly sdk: Sdk,
    readonly clock: Clock,
  ) {
    this.histograms = sdk.attempt(() => sdk.meter && histogramsOf(sdk.meter)) ?? {};
  }

  get active(): Trace {
    return this.sdk.attempt(() => traceOf(context.active())) ?? {};
  }

  begin(activity: Activity, parent?: Trace): Observation {
    return new Observed(this, activity, parent);
  }
}

class Observed implements Observation {
  trace: Trace = {};
  private readonly labels: Attributes;
  private readonly duration: Histogram | undefined;
  private readonly start: number;
  private span: Span | undefined;
  private context: Context | undefined;
  private ended = false;

  constructor(
    private readonly observer: Observer,
    activity: Activity,
    parent: Trace | undefined,
  ) {
    const { sdk, clock, histograms } = observer;
    const { role, kind, service, method, untyped, id, waitedMs } = activity;
    const names = { "rpc.service": service, "rpc.method": method, "spotwire.target.kind": kind };
    this.labels = untyped ? { ...names, "rpc.service": "_OTHER", "rpc.method": "_OTHER" } : names;
    this.duration = histograms[role];
    this.start = clock.now();
    if (waitedMs !== undefined) sdk.attempt(() => histograms.wait?.record(waitedMs / 1000, this.labels));
    sdk.attempt(() => {
      if (!sdk.tracer) return;
      const above = parent ? contextOf(parent) : context.active();
      const attributes = {
        "rpc.system": "spotwire",
        ...names,
        "spotwire.role": role,
        "spotwire.target.id": id,
      };
      this.span = sdk.tracer.startSpan(
        `${service}/${method}`,
        { kind: spanKindOf(activity), attributes },
        above,
      );
      this.context = trace.setSpan(above, this.span);
      this.trace = traceOf(this.context);
    });
  }

  run<Result>(action: () => Result): Result {
    // The action runs once, and what it gives or throws is its own, whatever the context manager does.
    let outcome: (() => Result) | undefined;
    const once = (): void => {
      try {
        if (outcome) return;
        const result = action();
        outcome = () => result;
      } catch (error) {
        outcome = () => {
          throw error;
        };
      }
    };
    this.observer.sdk.attempt(() => this.context && context.with(this.context, once));
    once();
    return outcome!();
  }

  async follow<Result>(action: () => Promise<Result>): Promise<Result> {
    try {
      return await this.run(action);
    } catch (error) {
      // Not its name or message, which the application chooses, since this is a label.
      this.end(error instanceof SpotwireError ? error.code : "_OTHER");
      throw error;
    } finally {
      this.end();
    }
  }

  end(errorType?: string): void {
    if (this.ended) return;
    this.ended = true;
    const { sdk, clock } = this.observer;
    const { span } = this;
    const labels = errorType ? { ...this.labels, "error.type": errorType } : this.labels;
    sdk.attempt(() => this.duration?.record((clock.now() - this.start) / 1000, labels, this.context));
    sdk.attempt(() => {
      if (errorType) span?.setAttribute("error.type", errorType);
      // A refusal is an answer like any other.
      if (errorType && errorType !== "Rejected") span?.setStatus({ code: SpanStatusCode.ERROR });
      span?.end();
    });
  }
}
