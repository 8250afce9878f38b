/** CL-14: a place in a trace, as a frame carries it. */
export interface Trace {
  readonly traceparent?: string | undefined;
  readonly tracestate?: string | undefined;
}

/** Something that a host does, and that is worth a span. */
export interface Activity {
  readonly role: "call" | "handler" | "hook" | "forward" | "move" | "arrival";
  /** The kind of its target. */
  readonly kind: string;
  /** A contract's name. Like `method`, it is a label of metrics, so it never holds an id. */
  readonly service: string;
  readonly method: string;
  /** Its service and method may be anybody's words, so only a span gets them. */
  readonly untyped?: boolean | undefined;
  readonly oneWay?: boolean;
  /** The id or topic, which only a span gets. */
  readonly id?: string | undefined;
  /** For a handler: how long its message was queued. */
  readonly waitedMs?: number | undefined;
}

/** An activity that is under way. A provider's failure never shows here. */
export interface Observation {
  readonly trace: Trace;
  /** Runs the action with this as the active span. */
  run<Result>(action: () => Result): Result;
  /** Like `run`, and ends when the action's promise settles. */
  follow<Result>(action: () => Promise<Result>): Promise<Result>;
  /** Only the first call counts. */
  end(errorType?: string): void;
}

/** What the runtime tells an OpenTelemetry SDK. A host in a process that has none has no such object. */
export interface Telemetry {
  /** Where the active span is. */
  readonly active: Trace;
  /** @param parent - If it is left out, the active span. */
  begin(activity: Activity, parent?: Trace): Observation;
}
