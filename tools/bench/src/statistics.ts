/** What one system's rounds came to. */
export interface Summary {
  readonly median: number;
  readonly lowest: number;
  readonly highest: number;
}

export function summarize(figures: readonly number[]): Summary {
  const sorted = figures.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return {
    median: (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2,
    lowest: sorted[0]!,
    highest: sorted.at(-1)!,
  };
}

/** The least figure that at least `percent` of them do not exceed. */
export function percentile(figures: readonly number[], percent: number): number {
  return Float64Array.from(figures).sort()[Math.ceil((figures.length * percent) / 100) - 1]!;
}
