/** One figure, or one under each name in the workload's `figures`. */
export type Reading = number | Readonly<Record<string, number>>;

/** Works for about `ms` milliseconds and gives what it measured. It throws if any result is wrong. */
export type Trial<Result extends Reading = number> = (ms: number) => Result | Promise<Result>;

/** One contender in a workload. Its processes are killed afterwards, so it needs no teardown. */
export interface System<Address = unknown> {
  /** Programs to install first, such as `nats-server`. */
  readonly programs?: readonly string[];
  /** How long `prepare` is expected to take, if that is more than a moment. */
  readonly prepareMs?: number;
  /** Runs in a server process and gives JSON for `prepare`. An in-process system leaves it out. */
  serve?(): Promise<Address>;
  /** Runs in the measuring process, once. The trial then runs once a round. */
  prepare(address: Address): Trial<Reading> | Promise<Trial<Reading>>;
}

/** What a figure is. */
export interface Caption {
  readonly summary: string;
  /** What it counts, such as `calls/s` or `bytes`. */
  readonly unit: string;
}

/** One job, done by several systems side by side. With `figures`, each is reported as `WORKLOAD-FIGURE`. */
export type Workload = (Caption | { readonly figures: Readonly<Record<string, Caption>> }) & {
  /** The table gives ratios to the first. */
  readonly systems: Readonly<Record<string, System>>;
  /** In place of rounds, each system has the machine to itself for one trial. */
  readonly once?: true;
};
