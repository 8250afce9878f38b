/** Takes the first command, an array of bulk strings, off the front of what a Redis client has sent. */
export function readCommand(input: Buffer): { words: Buffer[]; length: number } | undefined {
  let at = 0;
  const header = (mark: string): number | undefined => {
    const end = input.indexOf("\r\n", at);
    if (end < 0) return undefined;
    const line = input.toString("latin1", at, end);
    if (line[0] !== mark || !/^\d+$/.test(line.slice(1)))
      throw new Error("the host sent Redis what is no command");
    at = end + 2;
    return Number(line.slice(1));
  };
  const count = header("*");
  if (count === undefined) return undefined;
  const words: Buffer[] = [];
  while (words.length < count) {
    const size = header("$");
    if (size === undefined || at + size + 2 > input.length) return undefined;
    words.push(input.subarray(at, at + size));
    at += size + 2;
  }
  return { words, length: at };
}

export function writeCommand(words: (Buffer | string)[]): Buffer {
  const parts = words.flatMap((word) => [`$${Buffer.byteLength(word)}\r\n`, word, "\r\n"]);
  return Buffer.concat([`*${words.length}\r\n`, ...parts].map((part) => Buffer.from(part)));
}
