export type Check =
  "one owner" | "calls end" | "at most once" | "order" | "linearizable" | "capacity" | "recovery";

export interface Violation {
  readonly check: Check;
  readonly at: number;
  readonly detail: string;
  /** The object that it concerns, if there is one. */
  readonly subject?: string | undefined;
}

/** One object's stay on one host. */
export interface Incarnation {
  readonly key: string;
  readonly host: string;
  readonly number: number;
}

export interface Message {
  readonly sender: string;
  /** Unique, and rising in the order of sending. */
  readonly number: number;
  readonly sentAt: number;
}

export interface Write {
  readonly number: number;
  readonly began: number;
  readonly ended: number;
  readonly position: number;
}

/** What the application and its callers tell of all that they do. */
export type Witness = Pick<
  History,
  "note" | "fail" | "tick" | "up" | "down" | "turn" | "handle" | "acknowledged" | "linkBroke"
>;

/** The hosts, at the moment that is being judged. */
export interface World {
  now(): number;
  isRunning(host: string): boolean;
  holdsLease(host: string): boolean;
}

/** Watches a run from the application's side, and judges it. */
export class History {
  readonly violations: Violation[] = [];
  readonly trace: { readonly at: number; readonly text: string; readonly subject: string | undefined }[] = [];
  /** Whether the store has lost writes, which some guarantees do not outlast. */
  dataLost = false;
  turns = 0;
  private lastBreakAt = -Infinity;
  private readonly live = new Set<Incarnation>();
  private readonly latestTurn = new Map<string, Incarnation>();
  private readonly handled = new Set<number>();
  private readonly lastHandled = new Map<string, Message>();
  private readonly writes = new Map<string, Write[]>();
  private ticks = 0;

  constructor(
    private readonly world: World,
    private readonly actorLimit: number,
  ) {}

  note(text: string, subject?: string): void {
    this.trace.push({ at: this.world.now(), text, subject });
  }

  fail(check: Check, detail: string, subject?: string): void {
    this.violations.push({ check, detail, subject, at: this.world.now() });
  }

  /** A number that is given once, and orders moments which the clock does not tell apart. */
  tick(): number {
    return ++this.ticks;
  }

  /** Those on hosts that are running. */
  get alive(): Incarnation[] {
    return [...this.live].filter(({ host }) => this.world.isRunning(host));
  }

  /** A link has ended other than in good order. */
  linkBroke(): void {
    this.lastBreakAt = this.world.now();
  }

  up(key: string, host: string): Incarnation {
    const incarnation = { key, host, number: this.tick() };
    this.note(`${key} is up on ${host}`, key);
    this.live.add(incarnation);
    this.turn(incarnation);
    const actors = [...this.live].filter(
      (other) => other.host === host && other.key.startsWith("actor "),
    ).length;
    if (actors > this.actorLimit)
      this.fail("capacity", `${host} has ${actors} Actors, and may have ${this.actorLimit}`);
    return incarnation;
  }

  down(incarnation: Incarnation, reason: string): void {
    this.note(`${incarnation.key} is down on ${incarnation.host}: ${reason}`, incarnation.key);
    this.live.delete(incarnation);
  }

  turn(incarnation: Incarnation): void {
    const { key, host, number } = incarnation;
    this.turns++;
    const rival = this.alive.find(
      (other) => other.key === key && other !== incarnation && this.world.holdsLease(other.host),
    );
    if (rival)
      this.fail(
        "one owner",
        `${host} started a turn of ${key}, which ${rival.host} holds under a good lease`,
        key,
      );
    const latest = this.latestTurn.get(key);
    if (latest && latest.number > number && !this.dataLost) {
      this.fail(
        "one owner",
        `${host} started a turn of ${key} after its successor on ${latest.host} had`,
        key,
      );
    }
    this.latestTurn.set(key, incarnation);
  }

  handle(incarnation: Incarnation, message: Message): void {
    const { key, host } = incarnation;
    const { sender, number, sentAt } = message;
    this.note(`${key} on ${host} handles #${number} from ${sender}`, key);
    this.turn(incarnation);
    if (this.handled.has(number)) this.fail("at most once", `#${number} ran twice`, key);
    this.handled.add(number);
    const last = this.lastHandled.get(`${sender} ${key}`);
    // A message that was on its way when a link broke may come late.
    if (last && last.number > number && this.lastBreakAt < sentAt)
      this.fail("order", `#${number} from ${sender} ran after #${last.number}`, key);
    if (!last || last.number < number) this.lastHandled.set(`${sender} ${key}`, message);
  }

  /** An append to a durable list was acknowledged, with the place that it got. */
  acknowledged(key: string, write: Write): void {
    this.writes.set(key, [...(this.writes.get(key) ?? []), write]);
  }

  /** Appends are linearizable if each is in the final list where it was said to be, and none is ahead of one that ended before it began. */
  checkList(key: string, list: readonly number[]): void {
    if (this.dataLost) return;
    const writes = this.writes.get(key) ?? [];
    for (const write of writes) {
      const { number, position, began } = write;
      if (list[position] !== number)
        this.fail(
          "linearizable",
          `#${number} was acknowledged at ${position}, and the list is [${list.join()}]`,
          key,
        );
      const overtaken = writes.find((earlier) => earlier.ended < began && earlier.position >= position);
      if (overtaken)
        this.fail(
          "linearizable",
          `#${number} is ahead of #${overtaken.number}, which ended before it began`,
          key,
        );
    }
  }
}
