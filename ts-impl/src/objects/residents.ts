import { refused, type Outcome } from "../calls/outcome.js";
import type { Environment } from "../core/environment.js";
import { messageOf } from "../core/errors.js";
import type { Scheduler } from "../execution/scheduler.js";
import type { ObjectKind } from "../location/store.js";
import { Letter } from "./letter.js";
import type { LiveObject } from "./live-object.js";
import { Slot, type Hold } from "./slot.js";

/** What a change leaves for the letters that waited for it: an answer, "forward", or nothing, to dispatch them again. */
export type Verdict = ((letter: Letter) => Outcome | "forward" | undefined) | undefined;

/** A host's slots, and the one way in which an id changes: while it does, whatever comes for it is parked, in order. */
export class Residents {
  /** How many changes are under way. */
  changing = 0;
  private readonly slots = { spot: new Map<string, Slot>(), actor: new Map<string, Slot>() };

  constructor(
    private readonly env: Environment,
    private readonly scheduler: Scheduler,
  ) {}

  find(kind: ObjectKind, id: string): Slot | undefined {
    return this.slots[kind].get(id);
  }

  slotFor(kind: ObjectKind, id: string): Slot {
    let slot = this.slots[kind].get(id);
    if (!slot) this.slots[kind].set(id, (slot = new Slot(this.scheduler, kind, id)));
    return slot;
  }

  get allSlots(): Slot[] {
    return [...this.slots.actor.values(), ...this.slots.spot.values()];
  }

  get objects(): LiveObject[] {
    return this.allSlots.flatMap(({ object }) => object ?? []);
  }

  /** Forgets a slot that holds nothing. */
  prune(slot: Slot): void {
    if (!slot.object && !slot.hold && slot.bytes === 0) this.detach(slot);
  }

  /** The id gets a new slot from now on, so that a handler that hangs in this one holds up no successor. */
  detach(slot: Slot): void {
    if (this.find(slot.kind, slot.id) === slot) this.slots[slot.kind].delete(slot.id);
  }

  /** Runs the action now, or once no change is under way. */
  whenSettled(slot: Slot, action: () => void): void {
    if (slot.hold) slot.hold.parked.push(() => this.whenSettled(slot, action));
    else action();
  }

  /** Makes a change to a slot that has none under way. It resolves when those who waited have been dealt with. */
  async change(slot: Slot, work: (hold: Hold) => Promise<Verdict>): Promise<void> {
    const hold: Hold = (slot.hold = { parked: [], recalled: undefined });
    this.changing++;
    const verdict = await work(hold).catch((err: unknown): Verdict => {
      // A write is repeated until it settles, so only the host's stopping should end up here.
      if ((err as { code?: string }).code !== "ShuttingDown")
        this.env.monitor.log.error({ err, id: slot.id }, "a change failed");
      return () => refused("ShuttingDown", messageOf(err));
    });
    slot.hold = undefined;
    for (const parked of [...(hold.recalled ?? []), ...hold.parked]) {
      if (!(parked instanceof Letter)) parked();
      else if (!parked.answered) {
        const outcome = verdict?.(parked);
        if (outcome === "forward") parked.home.follower.forward(parked);
        else if (outcome) parked.answer(outcome);
        else parked.home.dispatch(parked);
      }
    }
    this.prune(slot);
    this.changing--;
    this.env.progress.notify();
  }

  /** Answers the parked letters that `choose` gives an outcome for, since their wait has no end in sight. */
  refuseParked(choose: (letter: Letter) => Outcome | undefined): void {
    for (const { hold } of this.allSlots) {
      for (const parked of hold ? [...(hold.recalled ?? []), ...hold.parked] : []) {
        const outcome = parked instanceof Letter && choose(parked);
        if (outcome) parked.answer(outcome);
      }
    }
  }
}
