import { createNoopMeter, metrics, ProxyTracer, trace, type Meter, type Tracer } from "@opentelemetry/api";
import type { Logger } from "../core/logger.js";

const SCOPE = "spotwire";

/** The providers that the application has registered, and the one way to call them. */
export class Sdk {
  readonly tracer: Tracer | undefined;
  readonly meter: Meter | undefined;
  private failed = false;

  constructor(private readonly log: Logger) {
    // These two are what the API gives while nothing is registered.
    const tracer = this.attempt(() => trace.getTracer(SCOPE));
    const meter = this.attempt(() => metrics.getMeter(SCOPE));
    this.tracer = tracer instanceof ProxyTracer ? undefined : tracer;
    this.meter = meter === createNoopMeter() ? undefined : meter;
  }

  /** ER-5: a provider that throws changes nothing else. It would do so for every call, so it is logged once. */
  attempt<Result>(action: () => Result): Result | undefined {
    try {
      return action();
    } catch (err) {
      if (!this.failed)
        this.log.warn({ err }, "the OpenTelemetry provider failed; its next failures are not logged");
      this.failed = true;
      return undefined;
    }
  }
}
