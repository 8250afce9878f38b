import { SpotwireError, type Host } from "spotwire";
import type { After, Work } from "./application.js";
import type { Dice } from "./dice.js";
import type { Witness } from "./history.js";
import { clientOf, ensure, isDurable, keyOf, ROOMS, SUBJECTS, type Subject } from "./subjects.js";

/** The random calls that one host makes. */
export class Workload {
  private readonly calls = new Set<{ what: string }>();

  constructor(
    readonly name: string,
    readonly host: Host,
    private readonly witness: Witness,
    private readonly dice: Dice,
    private readonly clock: { now(): number; after: After },
  ) {}

  /** The calls that have not ended. */
  get unfinished(): string[] {
    return [...this.calls].map(({ what }) => `${what} on ${this.name}`);
  }

  /** A failure is a fine end for a call, so long as it is one of ours. */
  async track<Result>(what: string, call: Promise<Result>, subject?: string): Promise<Result | undefined> {
    const { name, witness } = this;
    const entry = { what };
    this.calls.add(entry);
    try {
      return await call;
    } catch (error) {
      if (!(error instanceof SpotwireError))
        witness.fail("calls end", `${what} on ${name} threw ${String(error)}`);
      witness.note(`${what} on ${name} failed: ${String(error)}`, subject);
      return undefined;
    } finally {
      this.calls.delete(entry);
    }
  }

  /** A few calls to one object, close together. */
  burst(): void {
    const { dice, host } = this;
    const subject = dice.pick(SUBJECTS);
    const key = keyOf(subject);
    const roll = dice.chance();
    if (roll < 0.2) return void this.track(`getOrCreate ${key}`, ensure(host, subject), key);
    if (roll < 0.25 && !isDurable(subject))
      return void this.track(
        `destroy ${key}`,
        host[`${subject.kind}s`].destroy(subject.contract, subject.id),
        key,
      );
    const gapMs = dice.pick([0, 1, 10, 60]);
    for (let index = 0; index < 5; index++) this.clock.after(index * gapMs, () => void this.call(subject));
  }

  /** One request. True if it was answered. */
  async ask(subject: Subject, work = this.work()): Promise<boolean> {
    const { witness } = this;
    const { number } = work;
    const key = keyOf(subject);
    const position = await this.track(`request #${number}`, clientOf(this.host, subject).ask(work), key);
    if (position !== undefined && isDurable(subject))
      witness.acknowledged(key, { number, position, began: number, ended: witness.tick() });
    return position !== undefined;
  }

  private work(): Work {
    return {
      sender: this.name,
      number: this.witness.tick(),
      sentAt: this.clock.now(),
      busyMs: this.dice.pick([0, 0, 0, 5, 300]),
    };
  }

  private call(subject: Subject): Promise<unknown> {
    const { dice } = this;
    const work = this.work();
    if (dice.chance() >= 0.5) return this.ask(subject, work);
    const join = dice.chance() < 0.4 ? dice.pick([...ROOMS, ""]) : undefined;
    return this.track(
      `send #${work.number}`,
      clientOf(this.host, subject).tell({ ...work, join }),
      keyOf(subject),
    );
  }
}
