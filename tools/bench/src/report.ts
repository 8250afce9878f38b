import type { Result } from "./measure.js";

/** Drops the digits of a large figure that are only noise. */
export function rounded(figure: number): number {
  return figure >= 100 ? Math.round(figure) : Number(figure.toPrecision(3));
}

export const formatted = (figure: number): string =>
  rounded(figure).toLocaleString("en-US", { maximumFractionDigits: 6 });

/** Each system's figure, with the first system's as a multiple of it. A single trial has no range to show. */
export function table({ name, summary, unit, systems }: Result, withRange = true): string {
  const [firstName, first] = [...systems][0]!;
  const rows = [
    ["system", unit, ...(withRange ? ["lowest", "highest"] : []), `${firstName} / this`],
    ...[...systems].map(([system, { median, lowest, highest }]) => [
      system,
      ...(withRange ? [median, lowest, highest] : [median]).map(formatted),
      median === 0 ? "-" : (first.median / median).toFixed(2),
    ]),
  ];
  const pad = (cell: string, column: number): string => {
    const width = Math.max(...rows.map((row) => row[column]!.length));
    return column === 0 ? cell.padEnd(width) : cell.padStart(width);
  };
  return [`${name}: ${summary}`, ...rows.map((row) => `  ${row.map(pad).join("   ")}`), ""].join("\n");
}

/** `{workload: {system: figure}}`. */
export function json(results: readonly Result[]): string {
  const medians = ({ systems }: Result): object =>
    Object.fromEntries([...systems].map(([system, { median }]) => [system, rounded(median)]));
  return JSON.stringify(Object.fromEntries(results.map((result) => [result.name, medians(result)])), null, 2);
}
