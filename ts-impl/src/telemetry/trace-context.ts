// CL-14. The wire has W3C Trace Context whichever propagator the application has chosen for HTTP.
import { createTraceState, isSpanContextValid, ROOT_CONTEXT, trace, type Context } from "@opentelemetry/api";
import type { Trace } from "../core/telemetry.js";

/** A later version may add fields at the end, and `ff` is no version. */
const TRACEPARENT = /^(?!ff|00.{54})[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})(?:-|$)/;

export function traceOf(context: Context): Trace {
  const span = trace.getSpanContext(context);
  if (!span || !isSpanContextValid(span)) return {};
  const flags = (span.traceFlags & 0xff).toString(16).padStart(2, "0");
  return {
    traceparent: `00-${span.traceId}-${span.spanId}-${flags}`,
    tracestate: span.traceState?.serialize().toWellFormed() || undefined,
  };
}

/** What is not a valid trace starts a new one. */
export function contextOf({ traceparent = "", tracestate }: Trace): Context {
  const [, traceId = "", spanId = "", flags = ""] = TRACEPARENT.exec(traceparent) ?? [];
  const span = { traceId, spanId, traceFlags: parseInt(flags, 16), isRemote: true };
  if (!isSpanContextValid(span)) return ROOT_CONTEXT;
  return trace.setSpanContext(
    ROOT_CONTEXT,
    tracestate ? { ...span, traceState: createTraceState(tracestate) } : span,
  );
}
