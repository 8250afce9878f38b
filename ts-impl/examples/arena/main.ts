import { parseArgs } from "node:util";
import { startArena } from "./arena.js";

try {
  const { values } = parseArgs({ options: { port: { type: "string", default: "8080" } } });
  const port = Number(values.port);
  const arena = await startArena([port, port && port + 1]);
  console.log(
    `Open one in each of two windows:\n${arena.urls.map((url) => `  ${url}`).join("\n")}\nCtrl-C stops it.`,
  );
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void arena.stop());
} catch (error) {
  console.error(
    `arena: ${(error as Error).message}\nIt takes two ports in a row, from --port (8080 by default; 0 for any).`,
  );
  process.exit(1);
}
