import { runHook } from "../objects/hook-turn.js";
import type { Letter } from "../objects/letter.js";
import type { LiveObject } from "../objects/live-object.js";
import type { Hold } from "../objects/slot.js";

/** How long one try holds a unit's callers back while it waits for turns to end. A turn may be waiting for one of those callers. */
const PATIENCE_MS = 250;

/** An object and its members, none of which runs anything, with all that comes for them held. */
export interface Frozen {
  /** The root first. */
  readonly objects: readonly LiveObject[];
  /** Lets go of what was held: to the objects if they are still here, and otherwise after them. */
  thaw(): Promise<void>;
}

/**
 * RL-6: one try at bringing a unit to rest. Undefined if it stayed busy, or has changed or ended.
 *
 * @param onHeld - Called when nothing more can start on the root.
 */
export async function freeze(root: LiveObject, onHeld?: () => void): Promise<Frozen | undefined> {
  const { residents, node, env } = root.home;
  const asked = new Set<LiveObject>();
  const holds = new Map<LiveObject, Hold>();
  const changes: Promise<void>[] = [];
  let thawed = false;
  let release = (): void => {};
  const released = new Promise<undefined>((resolve) => (release = () => resolve(undefined)));
  const unit = (): LiveObject[] => [root, ...(root.members ?? [])];

  /** The unit's calls to itself go on, since a turn that is under way may wait for one. */
  const isInternal = ({ isCall, delivery: { origin, frame } }: Letter): boolean => {
    if (!isCall || origin !== node.local || root.slot.kind !== "spot") return false;
    return (
      frame.senderSpot === root.slot.id || residents.find("actor", frame.sender ?? "")?.object?.spot === root
    );
  };
  const take = (object: LiveObject): void => {
    asked.add(object);
    residents.whenSettled(object.slot, () => {
      if (thawed || object.status !== "ready") return;
      const work = (hold: Hold): Promise<undefined> => {
        holds.set(object, Object.assign(hold, { recalled: [], passes: isInternal }));
        return released;
      };
      changes.push(residents.change(object.slot, work));
      object.timers?.suspend();
      if (object === root) onHeld?.();
    });
  };
  const atRest = (): boolean => {
    for (const object of unit()) if (!asked.has(object)) take(object);
    return unit().every(
      (object) =>
        holds.has(object) && object.busy === 0 && !object.doomed && (object === root || object.spot === root),
    );
  };
  const thaw = async (): Promise<void> => {
    thawed = true;
    for (const object of holds.keys()) object.resumeTimers();
    release();
    await Promise.all(changes);
  };

  if (await env.progress.until(() => root.status !== "ready" || atRest(), PATIENCE_MS)) {
    for (const hold of holds.values()) hold.passes = undefined;
    // Whatever is still queued passes these gates first: messages are recalled, and hooks run.
    const objects = unit();
    let passed = false;
    void Promise.allSettled(objects.map((object) => runHook(object, "move", () => {}))).then(() => {
      passed = true;
      env.progress.notify();
    });
    await env.progress.until(() => passed, PATIENCE_MS);
    const unchanged = unit().length === objects.length && objects.every(({ status }) => status === "ready");
    if (passed && unchanged && atRest()) return { objects, thaw };
  }
  await thaw();
  return undefined;
}
