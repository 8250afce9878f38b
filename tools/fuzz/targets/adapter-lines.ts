// What the conformance runner reads from an adapter.
import { BadLine, LineReader } from "../../../conformance/runner/adapter-lines.js";
import { show } from "../../../conformance/runner/failures.js";
import { vectors } from "../../../conformance/runner/vectors.js";
import { scramble } from "../damage.js";
import type { Dice } from "../dice.js";
import type { Parser } from "../parser.js";

const LINES = [
  { id: 1, ok: { name: "spötwire 😀", profiles: ["wire", "mesh"] } },
  { id: 2, ok: {} },
  { id: 3, ok: { frames: vectors[0]!.frames } },
  { id: 4, error: { code: "Rejected", message: "no", not_run: false, detail: { why: [1] }, error_id: null } },
  { event: "starting" },
  { event: "handled", host: "a", kind: "channel", packet: "echo", metadata: { k: "v" }, json: { x: 1.5 } },
  { event: "cancelled", host: "a" },
  { event: "peer_ready", host: "a", mesh: "world", rid: "b" },
  { event: "log", host: "a", text: 'a "quoted"\nline' },
  { event: "hook", host: "a", hook: "create", id: "ann" },
].map((message) => JSON.stringify(message).match(/"(?:[^"\\]|\\.)*"|[\w.+-]+|./gu)!);

const WORDS = [
  '"id"',
  '"ok"',
  '"error"',
  '"event"',
  '"code"',
  '"__proto__"',
  '"toJSON"',
  '"toString"',
  '"log"',
];
const VALUES = ["null", "true", "-0", "1e999", "1.5", "9007199254740993", "[]", "{}", '""', '"\\ud800"'];
const MARKS = ["", "\n", "\r", "\0", "\ufeff", "\u2028", '"', "\\", ",", "{", "]"];

function token(dice: Dice, old: string, isKey: boolean): string {
  if (dice.oneIn(500)) {
    const [open, close] = dice.pick([
      ["[", "]"],
      ['{"a":', "}"],
    ] as const);
    const depth = dice.pick([50, 500, 20_000]);
    return open.repeat(depth) + old + close.repeat(depth);
  }
  if (dice.oneIn(500)) return `"${"é".repeat(30_000)}"`;
  if (dice.oneIn(10)) return dice.pick(MARKS) + dice.pick(["", old]);
  return dice.pick(isKey || dice.oneIn(4) ? WORDS : VALUES);
}

/** Changes names and values, and mostly leaves the punctuation, so that the line is still JSON. */
function mutantLine(dice: Dice): string {
  const tokens = [...dice.pick(LINES)];
  for (let blows = 1 + dice.below(2); blows > 0;) {
    const at = dice.below(tokens.length);
    if (/^[{}[\]:,]$/.test(tokens[at]!) && !dice.oneIn(20)) continue;
    tokens[at] = token(dice, tokens[at]!, tokens[at + 1] === ":");
    blows--;
  }
  return tokens.join("");
}

/** An item is a message written out again, since JSON has no way to write -0 or Infinity. */
export const adapterLines: Parser<string> = {
  refusal: BadLine,
  firstCheck: /^wrote a line that is not/,
  mutant(dice) {
    const lines = dice.some(2, () => dice.pick(LINES).join(""));
    const blind = dice.oneIn(6);
    if (!blind) lines[dice.below(lines.length)] = mutantLine(dice);
    const bytes = Buffer.from(lines.join(dice.pick(["\n", "\r\n"])));
    return Buffer.concat([blind ? scramble(dice, bytes, bytes) : bytes, Buffer.from("\n")]);
  },
  parse(_, emit, chunks) {
    const reader = new LineReader((message) => {
      // Any message may end up in a report.
      show(message);
      emit(JSON.stringify(message));
    });
    for (const chunk of chunks()) reader.read(chunk);
  },
  encode: (line) => Buffer.from(`${line}\n`),
};
