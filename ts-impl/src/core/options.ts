import { notRun } from "./errors.js";

/** For users without a compiler: a misspelt option must not pass for one that was left out. */
export function unknownOptionFault(options: object, known: readonly string[]): string | undefined {
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  return unknown && `there is no option ${JSON.stringify(unknown)}; there are ${known.join(", ")}`;
}

export function checkOptions(options: object | undefined, known: readonly string[]): void {
  const fault = options && unknownOptionFault(options, known);
  if (fault) throw notRun("InvalidOperation", fault);
}
