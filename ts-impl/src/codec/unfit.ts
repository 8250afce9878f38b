/** A value that its field cannot hold. Each level that it passes on the way out adds its step to the path. */
export class Unfit extends Error {
  path: string;

  constructor(path: string, problem: string) {
    super(problem);
    this.path = path;
  }
}

function describe(value: unknown): string {
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "number" || typeof value === "boolean" || value === null) return String(value);
  if (Array.isArray(value)) return "an array";
  if (typeof value === "object")
    return Symbol.toStringTag in value ? `a ${String(value[Symbol.toStringTag])}` : "an object";
  // A string's text may be private, and errors get logged.
  return `a ${typeof value}`;
}

export function refuse(path: string, expected: string, value: unknown): never {
  throw new Unfit(path, value === undefined ? "is missing" : `must be ${expected}, not ${describe(value)}`);
}

/** Refuses a union value whose `type` names no member. */
export function refuseMember(union: string, value: { type: unknown }): never {
  throw new Unfit(
    ".type",
    value.type === "$unknown"
      ? `is a member that this schema's ${union} lacks; its content was not decoded, so it cannot be encoded`
      : `must name a member of ${union}, not ${JSON.stringify(String(value.type))}`,
  );
}

/** Adds a field, and the index of one of its elements, to the front of an error's path. */
export function within(error: unknown, path: string, index?: number): unknown {
  if (error instanceof Unfit) error.path = (index === undefined ? path : `${path}[${index}]`) + error.path;
  return error;
}

/** The error for the caller of `encode`. */
export function explain(error: unknown): unknown {
  if (!(error instanceof Unfit)) return error;
  const { path, message } = error;
  return new TypeError(
    `${path.length > 200 ? `${path.slice(0, 100)}…${path.slice(-100)}` : path} ${message}`,
  );
}
