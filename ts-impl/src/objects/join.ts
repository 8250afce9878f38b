import { refused, type Outcome } from "../calls/outcome.js";
import { decodePayload } from "../calls/payload.js";
import { readReply } from "../calls/replies.js";
import { json } from "../contract/json.js";
import { messageOf, type SpotwireError } from "../core/errors.js";
import { Abandoned, notify, runHook } from "./hook-turn.js";
import type { JoinRequest, LiveObject } from "./live-object.js";
import { enter, leave, welcome } from "./membership.js";
import type { TurnContext } from "./turn-context.js";

export type Join = Exclude<JoinRequest, "leave">;

/** OB-14 to OB-17: carries out what an Actor asked for, before its next message. It holds the Actor's gate, and passes it on. */
export async function runJoin(actor: LiveObject, request: JoinRequest): Promise<void> {
  const { entry } = actor.home;
  if (request === "leave") {
    if (actor.spot !== entry) enter(entry, actor);
    return actor.slot.leave();
  }
  const error = await errorOf(request, await attempt(actor, request));
  const { options } = actor.type;
  if (error && !options.joinEnded) {
    actor.home.env.monitor.log.warn(
      { target: actor.slot.id, spotId: request.spotId, cause: error.message },
      "a join failed",
    );
  }
  await notify(actor, "joinEnded", (ctx) => options.joinEnded?.(ctx, { spotId: request.spotId, error }), {
    admitted: true,
  });
}

/** The error as a caller would get it, with a refusal's detail decoded by the contract that the Actor named. */
async function errorOf({ contract }: Join, failure: Outcome | undefined): Promise<SpotwireError | undefined> {
  try {
    return void (failure && (await readReply(failure, "join", json, contract.lifecycle)));
  } catch (error) {
    return error as SpotwireError;
  }
}

/** Undefined if the Actor has joined. */
async function attempt(actor: LiveObject, join: Join): Promise<Outcome | undefined> {
  const { residents, location } = actor.home;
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
    return refused(
      "InvalidOperation",
      `"${spotId}" is on another node, and an Actor joins only Spots on its own`,
    );
  } catch (error) {
    return refused("Unavailable", messageOf(error));
  }
}

/** Asks the Spot, on its turn. "again" means that the Spot began to change before that turn came. */
async function admit(
  spot: LiveObject,
  actor: LiveObject,
  { contract, spotId, args }: Join,
): Promise<Outcome | "again" | undefined> {
  const { type, home } = spot;
  if (type.objectClass !== "userSpot" || type.name !== contract.name) {
    return refused("TypeMismatch", `"${spotId}" is no User Spot of the type "${contract.name}"`);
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
    if (actor.status === "ended") return undefined;
    leave(actor);
    actor.spot = spot;
    return void (await welcome(ctx, spot, actor));
  };
  return runHook(spot, "admit", hook, { blocking: actor.slot }).catch((error: unknown) =>
    error instanceof Abandoned
      ? refused(error.obstacle.code, error.message)
      : home.executor.invoker.outcomeOf(error, type.contract.lifecycle.refusal, spotId, "admit"),
  );
}
