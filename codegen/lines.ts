/** Lines of code. A nested array is indented, and `false` is left out. */
export type Lines = (string | false | Lines)[];

export function print(lines: Lines, indent = ""): string {
  return lines
    .map((line) => {
      if (line === false) return "";
      if (typeof line !== "string") return print(line, `${indent}  `);
      return line === "" ? "\n" : `${indent}${line}\n`;
    })
    .join("");
}
