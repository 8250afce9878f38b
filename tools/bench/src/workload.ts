/** Works for about `ms` milliseconds and gives one figure. It throws if any result is wrong. */
export type Trial = (ms: number) => number | Promise<number>;

/** One contender in a workload. Its processes are killed afterwards, so it needs no teardown. */
export interface System<Address = unknown> {
  /** Programs to install first, such as `nats-server`. */
  readonly programs?: readonly string[];
  /** How long `prepare` is expected to take, if that is more than a moment. */
  readonly prepareMs?: number;
  /** Runs in a server process and gives JSON for `prepare`. An in-process system leaves it out. */
  serve?(): Promise<Address>;
  /** Runs in the measuring process, once. The trial then runs once a round. */
  prepare(address: Address): Trial | Promise<Trial>;
}

/** One job, done by several systems side by side. */
export interface Workload {
  readonly summary: string;
  /** What a trial's figure counts, such as `calls/s` or `bytes`. */
  readonly unit: string;
  /** The table gives ratios to the first. */
  readonly systems: Readonly<Record<string, System>>;
}
