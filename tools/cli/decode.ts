import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { Option, type Command } from "commander";

interface DecodeOptions {
  hex?: true;
  base64?: true;
  json?: true;
}

/** Buffer.from drops what it does not understand, which would show the wrong frames. */
function fromText(input: Buffer, encoding: "hex" | "base64"): Buffer {
  const text = input.toString().replace(encoding === "hex" ? /0x|[\s:,]/gi : /\s/g, "");
  const stray = (encoding === "hex" ? /[^\da-f]/iu : /[^\w+/=-]|=(?=[^=])/u).exec(text);
  if (stray) throw new Error(`the input is not ${encoding}: it has ${JSON.stringify(stray[0])}`);
  if (encoding === "hex" && text.length % 2 !== 0)
    throw new Error("the input has an odd number of hex digits");
  return Buffer.from(text, encoding);
}

export function registerDecode(program: Command): void {
  program
    .command("decode")
    .description("print a captured batch as readable frames")
    .argument("[file]", "the batch; - for standard input", "-")
    .addOption(new Option("--hex", "the input is hex digits").conflicts("base64"))
    .option("--base64", "the input is base64")
    .option("--json", "print one line of JSON for each frame")
    .action(async (file: string, { hex, base64, json }: DecodeOptions) => {
      const { stringify } = await import("yaml");
      const { readFrames } = await import("../../codegen/readable.js");
      const input = await (file === "-" ? buffer(process.stdin) : readFile(file));
      const batch = hex || base64 ? fromText(input, hex ? "hex" : "base64") : input;
      readFrames(batch, (frame) => {
        const { offset, length, kind, fields } = frame;
        const text = json
          ? JSON.stringify(frame)
          : `--- # byte ${offset}, ${length} bytes\n${stringify({ [kind]: fields }, { lineWidth: 0 }).trimEnd()}`;
        // Both formats leave these control characters bare inside their quotes, and a terminal would obey them.
        console.log(text.replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`));
      });
    });
}
