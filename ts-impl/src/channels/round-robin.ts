export interface Candidate<T> {
  readonly value: T;
  readonly weight: number;
}

/** CH-3: smooth weighted round-robin, which spreads a heavy candidate's turns out and does not bunch them. */
export class RoundRobin<T> {
  private candidates: readonly Candidate<T>[] = [];
  private scores: number[] = [];

  /** Scores start again only if something differs, so that unrelated changes do not favour the first candidate. */
  offer(candidates: readonly Candidate<T>[]): void {
    const same = ({ value, weight }: Candidate<T>, index: number): boolean =>
      value === this.candidates[index]?.value && weight === this.candidates[index].weight;
    if (candidates.length === this.candidates.length && candidates.every(same)) return;
    this.candidates = candidates;
    this.scores = candidates.map(() => 0);
  }

  next(): T | undefined {
    const { candidates, scores } = this;
    if (candidates.length <= 1) return candidates[0]?.value;
    let best = 0;
    let total = 0;
    for (let index = 0; index < candidates.length; index++) {
      const { weight } = candidates[index]!;
      total += weight;
      if ((scores[index]! += weight) > scores[best]!) best = index;
    }
    scores[best]! -= total;
    return candidates[best]!.value;
  }
}
