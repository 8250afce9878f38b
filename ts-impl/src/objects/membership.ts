import type { Cause } from "./cause.js";
import { logFailure, notify } from "./hook-turn.js";
import type { LiveObject } from "./live-object.js";
import type { TurnContext } from "./turn-context.js";

/** Adds a member and runs `joined`, within a turn of the Spot that is under way. */
export async function welcome(ctx: TurnContext, spot: LiveObject, actor: LiveObject): Promise<void> {
  (spot.members ??= new Set()).add(actor);
  try {
    await spot.type.options.joined?.(ctx, actor.member);
  } catch (error) {
    logFailure(spot, "joined", error);
  }
}

/** A Spot's members change only on its turn, unless it has no code that could see them change. */
function isInert({ type }: LiveObject): boolean {
  const { options } = type;
  return (
    !options.joined &&
    !options.left &&
    !options.admit &&
    !options.timers &&
    type.methods.size === 0 &&
    type.subscriptions.size === 0
  );
}

/** Puts an Actor in an Entry Spot, which has no say in it. The Actor does not wait for the Spot's turn. */
export function enter(entry: LiveObject, actor: LiveObject, cause?: Cause): void {
  leave(actor, cause);
  actor.spot = entry;
  if (isInert(entry)) (entry.members ??= new Set()).add(actor);
  else void notify(entry, "joined", (ctx) => welcome(ctx, entry, actor), { cause });
}

/** Takes an Actor out of its Spot, if it is in one. The Actor does not wait for the Spot's turn. */
export function leave(actor: LiveObject, cause?: Cause): void {
  const { spot } = actor;
  if (!spot) return;
  actor.spot = undefined;
  if (isInert(spot)) return void spot.members?.delete(actor);
  void notify(
    spot,
    "left",
    (ctx) => spot.members?.delete(actor) && spot.type.options.left?.(ctx, actor.member),
    { cause },
  );
}
