import type { History } from "./history.js";

const TRACE_LINES = 40;

export function traceLines(trace: History["trace"]): string[] {
  return trace.map((line) => `  ${line.at.toFixed(1).padStart(9)} ms  ${line.text}`);
}

/** The first violation, with the faults and what happened to the object concerned up to then, or with the whole trace. */
export function report(seed: number, { violations: [first], trace }: History, whole: boolean): string {
  const { check, detail, subject, at } = first!;
  const relevant = trace.filter((line) => line.at <= at && (line.subject ?? subject) === subject);
  return [
    `seed ${seed} fails "${check}" at ${at.toFixed(1)} ms: ${detail}`,
    ...traceLines(whole ? trace : relevant.slice(-TRACE_LINES)),
  ].join("\n");
}
