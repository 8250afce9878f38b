import { context, metrics, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
import { afterTest } from "./hosts.js";

class Reader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

/** Registers these for the present test. */
export function register({ tracerProvider, meterProvider, contextManager }) {
  if (tracerProvider) trace.setGlobalTracerProvider(tracerProvider);
  if (meterProvider) metrics.setGlobalMeterProvider(meterProvider);
  if (contextManager) context.setGlobalContextManager(contextManager);
  afterTest(() => [trace, metrics, context].forEach((api) => api.disable()));
}

/** The real SDK, with what it has been told. */
export function startSdk(tracerOptions) {
  const [spans, open, reader] = [[], new Set(), new Reader()];
  const processor = {
    onStart: (span) => open.add(span),
    onEnd: (span) => (open.delete(span), spans.push(span)),
  };
  register({
    tracerProvider: new BasicTracerProvider({ spanProcessors: [processor], ...tracerOptions }),
    meterProvider: new MeterProvider({ readers: [reader] }),
    contextManager: new AsyncLocalStorageContextManager().enable(),
  });
  const childrenOf = (parent) =>
    spans.filter((span) => span.parentSpanContext?.spanId === parent.spanContext().spanId);
  const draw = (span, indent = "") => [
    indent +
      [span.attributes["spotwire.role"], span.name, span.attributes["error.type"]].filter(Boolean).join(" "),
    ...childrenOf(span)
      .map((child) => draw(child, `${indent}  `))
      .sort()
      .flat(),
  ];
  const series = async () =>
    (await reader.collect()).resourceMetrics.scopeMetrics
      .flatMap((scope) => scope.metrics)
      .flatMap(({ descriptor, dataPoints }) =>
        dataPoints.map((point) => ({ name: descriptor.name, ...point })),
      );
  return {
    spans,
    open,
    series,
    /** Runs the action in a span of the application's. */
    within: (name, action) =>
      trace.getTracer("test").startActiveSpan(name, async (span) => {
        try {
          return await action(span);
        } finally {
          span.end();
        }
      }),
    /** The spans under the one with this name, as indented lines, with siblings in alphabetical order. */
    tree: (name) => draw(spans.find((span) => span.name === name)),
    /** The sum of the series with these labels; of a histogram, its count. */
    async value(name, labels = {}) {
      return (await series())
        .filter((each) => each.name === `spotwire.${name}`)
        .filter(({ attributes }) => Object.entries(labels).every(([key, value]) => attributes[key] === value))
        .reduce((sum, { value }) => sum + (value.count ?? value), 0);
    },
  };
}
