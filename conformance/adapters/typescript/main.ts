// The reference adapter: spec/adapter.md over standard input and output.
import { createInterface } from "node:readline";
import { ConfigError, SpotwireError } from "../../../ts-impl/src/index.js";
import { messageOf } from "../../../ts-impl/src/core/errors.js";
import { CANCELLED, Commands } from "./commands.js";

function write(message: object): void {
  process.stdout.write(`${JSON.stringify(message)}\n`);
}

function describe(error: unknown): object {
  if (error === CANCELLED) return { code: "Cancelled" };
  if (error instanceof SpotwireError) {
    const { code, notRun, message, detail, errorId } = error as SpotwireError;
    return { code, not_run: notRun, message, detail, error_id: errorId };
  }
  return { code: error instanceof ConfigError ? "ConfigError" : "AdapterError", message: messageOf(error) };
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
