import { setTimeout as pause } from "node:timers/promises";
import { messageOf } from "../../ts-impl/src/core/errors.js";
import { counted, escaped } from "./dashboard/page/words.js";
import type { Status } from "./model.js";
import { jsonText, statusText } from "./terminal.js";

const [HOME, CLEAR_LINE, CLEAR_BELOW] = ["\x1b[H", "\x1b[K", "\x1b[J"];

/** Draws over the last frame. What would scroll or wrap is cut, or the heading would leave the screen. */
function redraw(frame: string): void {
  const { rows, columns } = process.stdout;
  const lines = frame.split("\n");
  if (rows > 2 && lines.length >= rows) {
    const hidden = lines.splice(rows - 2).length;
    lines.push(`... ${counted(hidden, "more line")}`);
  }
  const cut = lines.map((line) => `${columns > 1 ? line.slice(0, columns - 1) : line}${CLEAR_LINE}\n`);
  process.stdout.write(HOME + cut.join("") + CLEAR_BELOW);
}

/** Shows the status until the process is ended, or nobody reads it. Only the first reading has to succeed. */
export async function watch(read: () => Promise<Status>, intervalMs: number, json: boolean): Promise<void> {
  let heard = true;
  process.stdout.on("error", () => (heard = false));
  const onScreen = process.stdout.isTTY && !json;
  let status = await read();
  let failure: string | undefined;
  while (heard) {
    const notice = failure && `spotwire: ${escaped(failure)}; trying again`;
    if (onScreen) redraw((notice ? `${notice}\nThe last reading:\n\n` : "") + statusText(status));
    else if (notice) console.error(notice);
    else process.stdout.write(json ? `${jsonText(status)}\n` : `${statusText(status)}\n\n`);
    await pause(intervalMs);
    try {
      [status, failure] = [await read(), undefined];
    } catch (error) {
      failure = messageOf(error);
    }
  }
}
