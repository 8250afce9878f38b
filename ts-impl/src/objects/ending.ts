import type { EndReason } from "./definitions.js";
import type { Cause } from "./cause.js";
import { Abandoned, logFailure, notify, runHook } from "./hook-turn.js";
import type { LiveObject } from "./live-object.js";
import { enter, leave } from "./membership.js";
import { routeOf } from "./slot.js";
import { destroyFault } from "./turn-context.js";

/** Waits for what is queued, and for turns that have yielded. It then runs the action, on a turn of its own. */
async function whenQuiet<Result>(object: LiveObject, action: () => Result): Promise<Result> {
  const { progress, timeouts } = object.home.env;
  for (;;) {
    const quiet = await runHook(object, "end", () => object.yielded === 0 && { result: action() });
    if (quiet) return quiet.result;
    await progress.until(() => object.yielded === 0, timeouts.sendMs);
  }
}

/**
 * OB-9: ends an object after the turns that are queued. Its slot must be held.
 * It resolves to why the object cannot end, if it cannot.
 */
export async function end(
  object: LiveObject,
  reason: Exclude<EndReason, "lost" | "moved">,
  cause?: Cause,
): Promise<string | undefined> {
  const { type, home } = object;
  const { lease, store } = home.location;
  try {
    const fault = await whenQuiet(object, () => {
      const fault =
        reason === "shutdown" ? undefined : destroyFault(type.objectClass, object.members?.size ?? 0);
      if (!fault) close(object);
      return fault;
    });
    if (fault) return fault;
  } catch (error) {
    if (error instanceof Abandoned) return undefined;
    throw error;
  }
  // With no hook to wait for, the release follows at once and says all that Closing would.
  if (type.options.deactivate && reason !== "shutdown")
    await lease.write((writer) => store.closing(writer, object.owned));
  await dismantle(object, reason, cause);
  return undefined;
}

/** It takes no more messages, ticks or events. */
function close(object: LiveObject): void {
  const { type, status, timers, subscriptions, idle, home } = object;
  if (status === "closing" || status === "ended") return;
  if (status === "ready") type.active--;
  else type.pending--;
  object.status = "closing";
  timers?.suspend();
  subscriptions?.end();
  home.env.clock.clearTimeout(idle?.timer);
}

/** Runs `deactivate` if it is owed, and gives the id up. */
export async function dismantle(object: LiveObject, reason: EndReason, cause?: Cause): Promise<void> {
  if (reason === "lost") return lose(object);
  const { options } = object.type;
  const { lease, store } = object.home.location;
  close(object);
  if (object.activated && options.deactivate) {
    await notify(
      object,
      "deactivate",
      (ctx) => {
        object.activated = false;
        return options.deactivate!(ctx, reason);
      },
      { cause },
    );
  }
  if (object.status === "ended") return;
  object.home.sessions.ended(object, reason);
  leave(object, cause);
  // OW-9: once a release may have landed, another host may have the id, and a recovery must not take it back.
  object.inDoubt = true;
  // On shutdown the lease goes, and every id with it.
  if (reason !== "shutdown")
    await lease.write((writer) => store.release(writer, object.owned, reason === "destroyed"));
  remove(object);
  if (reason !== "shutdown") announceGone(object);
}

/** OW-10: another host may own the id by now, so the object stops at once, whatever it is doing. */
export function lose(object: LiveObject): void {
  if (object.status === "ended") return;
  const { home, slot } = object;
  close(object);
  remove(object);
  home.residents.detach(slot);
  home.sessions.ended(object, "lost");
  leave(object);
  for (const member of object.members ?? []) if (member.status === "ready") enter(home.entry, member);
  home.executor.invoker.scope.abortObstructed();
  home.env.monitor.report({ type: "objectLost", kind: slot.kind, id: slot.id });
  announceGone(object);
  if (object.activated) deactivateLost(object);
}

/** A lost object still gets to release what it holds, though its context lets no call out. */
export function deactivateLost(object: LiveObject): void {
  const { options } = object.type;
  if (!options.deactivate) return;
  runHook(object, "deactivate", (ctx) => options.deactivate!(ctx, "lost"), { posthumous: true }).catch(
    (error: unknown) => logFailure(object, "deactivate", error),
  );
}

/** Takes the object off this host with no hook and no write: it has moved, never came, or the host has stopped. */
export function abandon(object: LiveObject): void {
  object.home.sessions.suspend(object);
  close(object);
  remove(object);
}

function remove(object: LiveObject): void {
  object.status = "ended";
  if (object.slot.object === object) object.slot.object = undefined;
}

/** OB-13: peers drop their cached routes now, and not at the cost of their next message. */
function announceGone({ home: { node }, slot }: LiveObject): void {
  const route = routeOf(slot);
  for (const peer of node.peers) peer.reroute(route);
  node.inbox.reroute(node.local, route);
}
