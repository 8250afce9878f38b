import { TARGET_KINDS } from "../calls/outbox.js";
import { Mailbox } from "../execution/mailbox.js";
import type { Scheduler } from "../execution/scheduler.js";
import type { ObjectKey, ObjectKind } from "../location/store.js";
import type { Reroute } from "../wire/generated/control.js";
import type { Letter } from "./letter.js";
import type { LiveObject } from "./live-object.js";

/** What waits for a change to be over: a message, or the next change. */
export type Parked = Letter | (() => void);

/** A change to an id, such as its creation or its end, and what waits for it. */
export interface Hold {
  readonly parked: Parked[];
  /** If set, messages that were already queued do not run either. They gather here, to go ahead of those parked. */
  recalled: Letter[] | undefined;
  /** The letters that it lets through all the same. */
  passes?: ((letter: Letter) => boolean) | undefined;
}

/** All that a host has for one id: the mailbox, the object if it is here, and the change under way if there is one. */
export class Slot extends Mailbox implements ObjectKey {
  object: LiveObject | undefined;
  hold: Hold | undefined;

  constructor(
    scheduler: Scheduler,
    readonly kind: ObjectKind,
    readonly id: string,
  ) {
    super(scheduler);
  }
}

/** An id as frames name it. */
export function routeOf({ kind, id }: ObjectKey): Omit<Reroute, "rid"> {
  return { kind: TARGET_KINDS[kind], target: id };
}

export function keyOf({ kind, target }: Omit<Reroute, "rid">): ObjectKey {
  return { kind: kind === TARGET_KINDS.actor ? "actor" : "spot", id: target };
}

/** What a caller is told of an id that has no object. */
export function absenceOf({ kind, id }: ObjectKey): string {
  return `there is no ${kind === "actor" ? "Actor" : "Spot"} "${id}"`;
}
