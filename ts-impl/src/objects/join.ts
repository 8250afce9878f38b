import { refused, type Outcome } from "../calls/outcome.js";
import { decodePayload, type Carrier } from "../calls/payload.js";
import { readReply } from "../calls/replies.js";
import type { Contract } from "../contract/contract.js";
import { json } from "../contract/json.js";
import { messageOf, type SpotwireError } from "../core/errors.js";
import type { Trace } from "../core/telemetry.js";
import type { NodeAddress } from "../location/store.js";
import type { JoinResult } from "./definitions.js";
import { traceOnly } from "./cause.js";
import { Abandoned, notify, runHook, type HookOptions } from "./hook-turn.js";
import type { JoinRequest, LiveObject } from "./live-object.js";
import { enter, leave, welcome } from "./membership.js";
import type { TurnContext } from "./turn-context.js";

/** What a Spot is asked. */
export interface Join {
  readonly type: string;
  readonly spotId: string;
  readonly args: Carrier;
  readonly trace: Trace | undefined;
}

/** OB-14 to OB-17: carries out what an Actor asked for, before its next message. It holds the Actor's gate, and passes it on. */
export async function runJoin(actor: LiveObject, { to, trace }: JoinRequest): Promise<void> {
  const { entry, mover, env } = actor.home;
  if (!to) {
    if (actor.spot !== entry) enter(entry, actor, traceOnly(trace));
    return actor.slot.leave();
  }
  const { contract, spotId, args } = to;
  const join = { type: contract.name, spotId, args, trace };
  let admitted = true;
  actor.busy++;
  const releaseGate = (): void => {
    if (!admitted) return;
    admitted = false;
    actor.busy--;
    actor.slot.leave();
  };
  const ended = (failure: Outcome | undefined): void => {
    if (admitted) actor.busy--;
    env.progress.notify();
    void tellJoinEnded(
      actor,
      errorOf(contract, failure).then((error) => ({ spotId, error })),
      { admitted, cause: traceOnly(trace) },
    );
  };

  const found = await joinHere(actor, join);
  if (!found || !("rid" in found)) return ended(found);
  if (actor.type.options.relocation === "disable") {
    return ended(
      refused(
        "Rejected",
        `"${spotId}" is on another node, and the relocation of "${actor.type.name}" is disabled`,
      ),
    );
  }
  await mover.join(actor, join, releaseGate, ended);
}

export function tellJoinEnded(
  actor: LiveObject,
  outcome: JoinResult | Promise<JoinResult>,
  how: HookOptions,
): Promise<void> {
  const { options } = actor.type;
  const hook = async (ctx: TurnContext): Promise<unknown> => {
    const result = await outcome;
    if (result.error && !options.joinEnded)
      ctx.log.warn({ spotId: result.spotId, cause: result.error.message }, "a join failed");
    return options.joinEnded?.(ctx, result);
  };
  return notify(actor, "joinEnded", hook, how);
}

/** The error as a caller would get it, with a refusal's detail decoded by the contract that the Actor named. */
async function errorOf(contract: Contract, failure: Outcome | undefined): Promise<SpotwireError | undefined> {
  try {
    return void (failure && (await readReply(failure, "join", json, contract.lifecycle)));
  } catch (error) {
    return error as SpotwireError;
  }
}

/** Undefined if the Actor has joined, the Spot's node if that is another, and otherwise why it has not. */
export async function joinHere(actor: LiveObject, join: Join): Promise<Outcome | NodeAddress | undefined> {
  const { residents, location, node } = actor.home;
  const { spotId } = join;
  for (let slot; (slot = residents.find("spot", spotId)) && (slot.object ?? slot.hold);) {
    const held = slot;
    if (held.hold) {
      await new Promise<void>((resolve) => residents.whenSettled(held, resolve));
    } else {
      const outcome = await admit(held.object!, actor, join);
      if (outcome !== "again") return outcome;
    }
  }
  try {
    const found = await location.store.lookup({ kind: "spot", id: spotId });
    if (found.outcome === "banned")
      return refused("Unavailable", "the store may have lost data, and is being restored");
    if (found.outcome !== "owned") return refused("NotFound", `there is no Spot "${spotId}"`);
    const { type, mesh, rid } = found.authority;
    if (type !== join.type)
      return refused("TypeMismatch", `"${spotId}" is no User Spot of the type "${join.type}"`);
    if (mesh !== node.mesh)
      return refused("InvalidOperation", `"${spotId}" is in another mesh than the Actor`);
    // It has moved here since the slot was looked at.
    if (rid === node.info.rid && residents.find("spot", spotId)) return await joinHere(actor, join);
    return rid === node.info.rid ? refused("NotFound", `there is no Spot "${spotId}"`) : { mesh, rid };
  } catch (error) {
    return refused("Unavailable", messageOf(error));
  }
}

/**
 * Asks the Spot, on its turn. "again" means that the Spot began to change before that turn came.
 *
 * @param arrive - For an Actor from another node: commits its move. That happens within the turn, so that no other Actor gets the same seat.
 */
export async function admit(
  spot: LiveObject,
  actor: LiveObject,
  { type: wanted, spotId, args, trace }: Join,
  arrive?: () => Promise<void>,
): Promise<Outcome | "again" | undefined> {
  const { type, home } = spot;
  if (type.objectClass !== "userSpot" || type.name !== wanted) {
    return refused("TypeMismatch", `"${spotId}" is no User Spot of the type "${wanted}"`);
  }
  if (home !== actor.home)
    return refused("InvalidOperation", `"${spotId}" is in another mesh than the Actor`);
  if (actor.spot === spot) return undefined;
  let decoded: unknown;
  try {
    decoded = await decodePayload(type.contract.lifecycle.join, args, "join", true);
  } catch (error) {
    return refused("TypeMismatch", messageOf(error));
  }

  const hook = async (ctx: TurnContext): Promise<"again" | undefined> => {
    const closing = (): boolean => spot.status !== "ready" || spot.slot.hold?.recalled !== undefined;
    if (closing()) return "again";
    await type.options.admit?.(ctx, actor.member, decoded);
    if (closing()) return "again";
    await arrive?.();
    if (actor.status === "ended") return undefined;
    leave(actor, traceOnly(trace));
    actor.spot = spot;
    return void (await welcome(ctx, spot, actor));
  };
  return runHook(spot, "admit", hook, { blocking: actor.slot, cause: traceOnly(trace) }).catch(
    (error: unknown) =>
      error instanceof Abandoned
        ? refused(error.obstacle.code, error.message)
        : home.executor.invoker.outcomeOf(error, type.contract.lifecycle.refusal, spotId, "admit"),
  );
}
