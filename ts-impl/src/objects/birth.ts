// The steps by which any object comes up on this host, whatever brings it.
import type { Claim, ClaimResult } from "../location/store.js";
import { Durable } from "./durable.js";
import { deactivateLost } from "./ending.js";
import type { Cause } from "./cause.js";
import { logFailure, runHook } from "./hook-turn.js";
import { LiveObject } from "./live-object.js";
import { ObjectTimers } from "./object-timers.js";
import type { ObjectType } from "./object-type.js";
import type { Slot } from "./slot.js";
import { SpotSubscriptions } from "./subscriptions.js";

/** OW-7: takes the id and reserves room for it, in one step. */
export async function claim(
  type: ObjectType,
  slot: Slot,
  reviveOnly = false,
): Promise<{ result: ClaimResult; token: string }> {
  const { env, location, node } = type.home;
  const details: Omit<Claim, "token"> = {
    kind: slot.kind,
    id: slot.id,
    type: type.storedName,
    mesh: node.mesh,
    rid: node.info.rid,
    generation: String(env.random.token()),
    reviveOnly,
    ...type.home.capacityFor(type),
  };
  let token = "";
  let tokenLease = "";
  const result = await location.lease.write((writer) => {
    // A claim that landed under a lease that has since been lost is void, and must not be mistaken for this one.
    if (tokenLease !== writer.lease) [token, tokenLease] = [newToken(type), writer.lease];
    return location.store.claim(writer, { token, ...details });
  });
  return { result, token };
}

export function newToken({ home }: ObjectType): string {
  return home.env.random.textToken();
}

/** Puts an object in its slot. It gets no messages and no ticks yet. */
export function install(type: ObjectType, slot: Slot, token: string, generation: string): LiveObject {
  const object = (slot.object = new LiveObject(type, slot, token, generation));
  if (type.options.timers) object.timers = new ObjectTimers(object, type.options.timers);
  if (type.subscriptions.size > 0) object.subscriptions = new SpotSubscriptions(object);
  if (type.options.state?.durable) object.durable = new Durable(object);
  type.pending++;
  return object;
}

/** Runs `create`, unless the object has its state already, and then `activate`. It rejects with what they threw. */
export async function construct(
  object: LiveObject,
  args: unknown,
  cause?: Cause,
  revived = false,
): Promise<void> {
  const { options } = object.type;
  object.timers?.startDeclared();
  object.subscriptions?.startDeclared();
  if (options.create && !revived)
    object.state = await runHook(object, "create", (ctx) => options.create!(ctx, args), { cause });
  await activate(object, cause);
}

async function activate(object: LiveObject, cause?: Cause): Promise<void> {
  const { options } = object.type;
  if (options.activate) {
    object.local = await runHook(object, "activate", (ctx) => options.activate!(ctx), { cause });
    // OW-10: it was lost during the hook, when it had nothing to release yet.
    if (object.status === "ended" && !object.home.executor.invoker.scope.stopped) deactivateLost(object);
  }
  object.activated = true;
}

/** Runs `activate` for an object whose state must outlast a failure of that. False if it failed; the next call then tries again. */
export async function wake(object: LiveObject, cause?: Cause): Promise<boolean> {
  await activate(object, cause).catch((error: unknown) => logFailure(object, "activate", error));
  return object.activated;
}

/** The store has it as Ready, so its life begins. */
export function open(object: LiveObject): void {
  const { type, home } = object;
  object.status = "ready";
  type.pending--;
  type.active++;
  object.resumeTimers();
  object.durable?.release();
  const { idleMs } = type.options;
  if (idleMs !== undefined) watchIdle(object, idleMs, home.env.clock.now());
}

/** OB-10: one timer an object, which looks at the time of the last message when it fires. */
function watchIdle(object: LiveObject, idleMs: number, since: number): void {
  const { home, slot } = object;
  const { clock } = home.env;
  const check = (): void => {
    const last = slot.bytes > 0 || slot.hold ? clock.now() : object.idle!.since;
    if (clock.now() - last >= idleMs) home.end(object, "idle");
    else watchIdle(object, idleMs, last);
  };
  object.idle = { since, timer: clock.setTimeout(check, Math.ceil(since + idleMs - clock.now())) };
}
