import { fits, type Case } from "./cases.js";

/** A case, and whose hosts it runs on. */
export interface Planned extends Case {
  /** Absent if every host is the tested implementation's. Otherwise hosts alternate, starting with this side. */
  first?: "tested" | "reference";
}

export interface Selection {
  /** Each is a rule's id, or a part of a case's id in which `*` stands for any text. */
  patterns?: readonly string[] | undefined;
  /** Splits the hosts of each behaviour case between the implementation and the reference, both ways round. */
  mixed?: boolean | undefined;
}

export function plan(cases: readonly Case[], { patterns, mixed }: Selection): Planned[] {
  const chosen = ({ id, rules }: Case): boolean =>
    patterns?.some((pattern) => rules.includes(pattern) || fits(id, `*${pattern}*`)) ?? true;
  return cases
    .flatMap((one): Planned[] =>
      mixed && one.kind === "behaviour" && one.hosts > 1
        ? (["tested", "reference"] as const).map((first) => ({
            ...one,
            id: `${one.id}/${first}-first`,
            first,
          }))
        : [one],
    )
    .filter(chosen);
}
