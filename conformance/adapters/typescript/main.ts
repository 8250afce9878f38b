// The reference adapter: spec/adapter.md over standard input and output.
import { createInterface } from "node:readline";
import { Commands } from "./commands.js";
import { describe } from "./errors.js";

function write(message: object): void {
  process.stdout.write(`${JSON.stringify(message)}\n`);
}

const commands = new Commands(write) as unknown as Record<string, ((command: object) => unknown) | undefined>;

async function answer(command: { id: number; op: string }): Promise<void> {
  const { id, op } = command;
  try {
    if (!commands[op]) throw new Error(`there is no op "${op}"`);
    write({ id, ok: (await commands[op](command)) ?? {} });
  } catch (error) {
    write({ id, error: describe(error) });
  }
}

createInterface({ input: process.stdin })
  .on("line", (line) => void answer(JSON.parse(line) as never))
  .on("close", () => process.stdout.write("", () => process.exit()));
