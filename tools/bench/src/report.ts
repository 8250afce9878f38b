import type { Summary } from "./statistics.js";
import type { Workload } from "./workload.js";

/** Drops the digits of a large figure that are only noise. */
export function rounded(figure: number): number {
  return figure >= 100 ? Math.round(figure) : Number(figure.toPrecision(3));
}

/** One workload's figures, each with the first system's as a multiple of it. */
export function table(name: string, workload: Workload, results: ReadonlyMap<string, Summary>): string {
  const [firstName, first] = [...results][0]!;
  const rows = [
    ["system", workload.unit, "lowest", "highest", `${firstName} / this`],
    ...[...results].map(([system, { median, lowest, highest }]) => [
      system,
      ...[median, lowest, highest].map((figure) => rounded(figure).toLocaleString("en-US")),
      (first.median / median).toFixed(2),
    ]),
  ];
  const pad = (cell: string, column: number): string => {
    const width = Math.max(...rows.map((row) => row[column]!.length));
    return column === 0 ? cell.padEnd(width) : cell.padStart(width);
  };
  return [`${name}: ${workload.summary}`, ...rows.map((row) => `  ${row.map(pad).join("   ")}`), ""].join(
    "\n",
  );
}
