// The properties that every parser is held to.
import { inspect, isDeepStrictEqual } from "node:util";
import type { Dice } from "./dice.js";
import { Violation, type Reach, type Target } from "./target.js";

export interface Parser<Item> {
  /** The one class of error that it may throw. */
  readonly refusal: abstract new (...args: never[]) => Error;
  /** Matches the refusals of its outermost check. */
  readonly firstCheck: RegExp;
  mutant(dice: Dice): Uint8Array;
  /** The bytes have a margin on both sides. A parser of streams gets them in `chunks` too. */
  parse(bytes: Buffer, emit: (item: Item) => void, chunks: () => Buffer[]): void;
  /** Undefined for an item that has no encoding, such as one of an unknown kind. */
  encode(item: Item): Uint8Array | undefined;
}

/** Stated here and not imported, so that a change to the reader's own budget shows. */
const BOUND = { bytesPerItem: 2 ** 20, bytesPerByte: 16, ms: 250, msPerByte: 0.002 };
const MARGIN = 64;

interface Outcome<Item> {
  readonly items: Item[];
  refusal: string | undefined;
}

/** Roughly the memory that a value takes. */
function weigh(value: unknown): number {
  if (typeof value === "string" || value instanceof Uint8Array) return value.length;
  if (typeof value !== "object" || value === null) return 0;
  let weight = 32;
  for (const key in value) weight += weigh(value[key as keyof object]);
  return weight;
}

function cut(dice: Dice, bytes: Buffer): Buffer[] {
  const chunks: Buffer[] = [];
  const most = bytes.length < 256 && dice.oneIn(8) ? 2 : bytes.length;
  for (let at = 0; at < bytes.length;) chunks.push(bytes.subarray(at, (at += 1 + dice.below(most))));
  return chunks;
}

/** Without dice, the input lies aligned among zeros and comes whole. With them, it lies anywhere in noise, and comes in pieces. */
function attempt<Item>(parser: Parser<Item>, input: Uint8Array, dice?: Dice, traced = false): Outcome<Item> {
  const at = MARGIN + (dice?.below(16) ?? 0);
  const arena = Buffer.allocUnsafe(at + input.length + MARGIN);
  arena.fill(dice && input.length > 0 && dice.oneIn(2) ? input : dice ? 1 + dice.below(255) : 0);
  arena.set(input, at);
  const bytes = arena.subarray(at, at + input.length);
  const outcome: Outcome<Item> = { items: [], refusal: undefined };
  // Stack traces would take a third of the time, so an input is tried again for one.
  const { stackTraceLimit } = Error;
  if (!traced) Error.stackTraceLimit = 0;
  try {
    parser.parse(
      bytes,
      (item) => outcome.items.push(item),
      () => (dice ? cut(dice, bytes) : [bytes]),
    );
  } catch (error) {
    if (error instanceof Violation) throw error;
    if (!(error instanceof parser.refusal)) {
      Error.stackTraceLimit = stackTraceLimit;
      if (!traced) attempt(parser, input, dice, true);
      throw new Violation("errors", `it threw ${inspect(error)}`);
    }
    outcome.refusal = error.message;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
  return outcome;
}

/** Processor time, which a busy machine does not add to. */
function cpuMs(work: () => unknown): number {
  const start = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

function compare(property: "confinement" | "round trip", first: unknown, second: unknown): void {
  if (isDeepStrictEqual(first, second)) return;
  const [one, other] = [first, second].map((value) => inspect(value, { depth: 8, maxStringLength: 200 }));
  throw new Violation(property, `it gave ${one}\nand then ${other}`);
}

export function check<Item>(parser: Parser<Item>, input: Uint8Array, dice: Dice): Reach {
  const start = performance.now();
  const outcome = attempt(parser, input);
  const { items, refusal } = outcome;

  const allowedMs = BOUND.ms + BOUND.msPerByte * input.length;
  const slowAgain = (): boolean => cpuMs(() => attempt(parser, input)) > allowedMs;
  if (performance.now() - start > allowedMs && slowAgain() && slowAgain())
    throw new Violation("work", `${input.length} bytes took more than ${Math.round(allowedMs)} ms`);
  const weight = weigh(items);
  if (weight > BOUND.bytesPerItem * Math.max(1, items.length) + BOUND.bytesPerByte * input.length)
    throw new Violation("work", `${input.length} bytes became a value of ${weight}`);

  compare("confinement", outcome, attempt(parser, input, dice));

  for (const item of items) {
    const bytes = parser.encode(item);
    if (bytes) compare("round trip", { items: [item], refusal: undefined }, attempt(parser, bytes));
  }
  if (refusal === undefined) return "accepted";
  return parser.firstCheck.test(refusal) ? "stopped" : "refused";
}

export function parserTarget<Item>(parser: Parser<Item>): Target {
  return {
    inputs: 1_000_000,
    open: (dice, note) => ({
      play() {
        const input = parser.mutant(dice);
        note(input);
        return check(parser, input, dice);
      },
    }),
  };
}
