import { appendFileSync, openSync } from "node:fs";
import type { Check, Incarnation, Message, Witness, Write } from "../simulate/history.js";

/** What a process has seen. Most are calls of a `Witness`. */
export type Fact =
  | { type: "note"; text: string; subject?: string | undefined }
  | { type: "fail"; check: Check; detail: string; subject?: string | undefined }
  | { type: "up" | "turn"; incarnation: Incarnation }
  | { type: "down"; incarnation: Incarnation; reason: string }
  | { type: "handle"; incarnation: Incarnation; message: Message }
  | { type: "acknowledged"; key: string; write: Write }
  | { type: "list"; key: string; list: number[] }
  | { type: "leaseHeld"; host: string; until: number }
  | { type: "linkBroke" | "dataLost" };

export type Entry = Fact & { at: number };

/** Writers that one run can have. */
const WRITERS = 10_000;

/** Milliseconds on a clock that all processes of a machine share. */
export function machineTime(): number {
  return Number(process.hrtime.bigint() / 1000n) / 1000;
}

/** One process's record of a run. Each line is written at once, so that SIGKILL loses none. */
export class Journal implements Witness {
  /** Objects that are up in this process. */
  objects = 0;
  private readonly file: number;
  private lastTick = 0;
  private lastTurnAt = 0;
  private lastBeat = { at: 0, held: false };
  private lease: { held: () => boolean; marginMs: number } | undefined;

  constructor(
    path: string,
    /** The run's start, in `machineTime`. */
    private readonly origin: number,
    /** Unique in the run. */
    private readonly writer: number,
  ) {
    this.file = openSync(path, "a");
  }

  now(): number {
    return machineTime() - this.origin;
  }

  /** Records when a host's lease is good: between two looks that are so close that nobody could have taken its ids meanwhile. */
  watchLease(host: string, held: () => boolean, marginMs: number): void {
    this.lease = { held, marginMs };
    const beat = (): void => {
      const [last, at] = [this.lastBeat, this.now()];
      this.lastBeat = { at, held: held() };
      if (last.held && this.lastBeat.held && at - last.at < marginMs)
        this.write({ type: "leaseHeld", host, until: at }, last.at);
    };
    setInterval(beat, marginMs / 10).unref();
  }

  write(fact: Fact, at = this.now()): void {
    appendFileSync(this.file, `${JSON.stringify({ ...fact, at })}\n`);
  }

  /** It is the time too, so ticks of different processes can be compared. */
  tick(): number {
    this.lastTick = Math.max(this.lastTick + 1, Math.floor(this.now() * 1000));
    return this.lastTick * WRITERS + this.writer;
  }

  note(text: string, subject?: string): void {
    this.write({ type: "note", text, subject });
  }

  fail(check: Check, detail: string, subject?: string): void {
    this.write({ type: "fail", check, detail, subject });
  }

  up(key: string, host: string): Incarnation {
    const incarnation = { key, host, number: this.tick() };
    this.objects++;
    this.began({ type: "up", incarnation });
    return incarnation;
  }

  down(incarnation: Incarnation, reason: string): void {
    this.objects--;
    this.write({ type: "down", incarnation, reason });
  }

  turn(incarnation: Incarnation): void {
    this.began({ type: "turn", incarnation });
  }

  handle(incarnation: Incarnation, message: Message): void {
    this.began({ type: "handle", incarnation, message });
  }

  acknowledged(key: string, write: Write): void {
    this.write({ type: "acknowledged", key, write });
  }

  linkBroke(): void {
    this.write({ type: "linkBroke" });
  }

  /**
   * A turn starts when the runtime checks its lease, and SIGSTOP can fall between that and the handler. So the
   * first turn after a stall that has cost the lease is dated before the stall. No later one has that excuse.
   */
  private began(fact: Fact): void {
    const { lease, lastBeat } = this;
    const at = this.now();
    const interrupted = lease && at - lastBeat.at > lease.marginMs && !lease.held();
    if (interrupted) this.lastBeat = { at, held: false };
    this.write(fact, interrupted ? Math.max(lastBeat.at, this.lastTurnAt) : at);
    this.lastTurnAt = at;
  }
}
