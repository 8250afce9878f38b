import { costOf } from "../calls/call.js";
import { Delivery, nowhere } from "../calls/delivery.js";
import { refused, succeeded, type Outcome } from "../calls/outcome.js";
import { decodePayload } from "../calls/payload.js";
import { messageOf } from "../core/errors.js";
import type { ClaimResult, InboxEntry, Saved } from "../location/store.js";
import { HostState } from "../wire/generated/handshake.js";
import { Operation, Routed } from "../wire/generated/message.js";
import { Placed, PlacedOutcome } from "../wire/generated/objects.js";
import { claim, construct, install, open } from "./birth.js";
import { dismantle } from "./ending.js";
import { traceOnly } from "./cause.js";
import { Abandoned, runHook } from "./hook-turn.js";
import { Letter, notHere } from "./letter.js";
import type { LiveObject } from "./live-object.js";
import { enter } from "./membership.js";
import type { ObjectType } from "./object-type.js";
import type { Verdict } from "./residents.js";
import type { Hold } from "./slot.js";
import { reads, readState, versionsOf } from "./state.js";
import { outcomeOf } from "./follower.js";

type Claimed = Extract<ClaimResult, { outcome: "claimed" }>;

export function placedHere(object: LiveObject, outcome: PlacedOutcome): Outcome {
  const { type, ...place } = object.ref;
  return succeeded(Placed, { outcome, objectType: type, ...place });
}

/** One try at bringing an object up on this node, for the letter that asks for it (OB-3 to OB-8). */
export class Activation {
  constructor(
    private readonly type: ObjectType,
    private readonly letter: Letter,
    private readonly hold: Hold,
  ) {
    hold.parked.push(letter);
  }

  private get creates(): boolean {
    return this.letter.delivery.frame.operation === Operation.Create;
  }

  async run(): Promise<Verdict> {
    const { type, letter } = this;
    const { activations, node, executor } = type.home;
    const { creates } = this;
    let args: unknown;
    try {
      if (creates) {
        args = await decodePayload(type.contract.lifecycle.create, letter.delivery.frame, "create", true);
      }
    } catch (error) {
      return this.only(refused("TypeMismatch", messageOf(error)));
    }
    // SD-4: a Draining node finishes what its peers had chosen it for.
    const accepting = node.info.state === HostState.Serving || node.draining;
    if (!accepting || node.info.placement?.weight === 0) return this.full();
    if (!(await activations.enter())) return this.full("pendingActivations");
    try {
      const late = executor.invoker.tooLate(letter.delivery);
      if (late || letter.answered) return late && this.only(late);
      letter.underWay = creates;
      const { result, token } = await claim(type, letter.slot, !creates && !letter.delivery.frame.activate);
      letter.underWay &&= result.outcome === "claimed" && !result.saved;
      if (result.outcome !== "claimed") return this.refusedBy(result);
      return await this.bringUp(install(type, letter.slot, token, result.generation), result, args);
    } finally {
      activations.leave();
    }
  }

  private async bringUp(object: LiveObject, claimed: Claimed, args: unknown): Promise<Verdict> {
    const { letter, type } = this;
    const { delivery } = letter;
    const { entry, location, executor } = type.home;
    const { saved } = claimed;
    type.home.follower.router.cache.forget(object.slot);
    const unreadable = saved && (await this.revive(object, saved));
    if (unreadable) {
      await dismantle(object, "idle");
      return this.failing(unreadable);
    }
    if (!saved && this.creates) object.rememberArguments(delivery.frame);
    // Its sender holds back the messages until it knows where they go.
    if (delivery.frame.operation === Operation.Activate)
      letter.answer(placedHere(object, PlacedOutcome.Created));
    try {
      const admit =
        type.objectClass === "actor" && !saved
          ? entry.type.options.admit?.bind(entry.type.options)
          : undefined;
      const newcomer = { ...object.member, args };
      if (admit)
        await runHook(entry, "admit", (ctx) => admit(ctx, newcomer), {
          cause: delivery,
          blocking: object.slot,
        });
      await construct(
        object,
        args,
        letter.answered ? traceOnly(delivery.frame) : delivery,
        saved !== undefined,
      );
    } catch (error) {
      const outcome =
        error instanceof Abandoned
          ? refused(error.obstacle.code, error.message)
          : executor.invoker.outcomeOf(error, type.contract.lifecycle.refusal, object.slot.id, "create");
      // What was saved earlier stays.
      await dismantle(object, saved ? "idle" : "destroyed");
      return this.failing(outcome);
    }
    let first: Saved | undefined;
    try {
      first = object.durable?.adopt();
    } catch (error) {
      await dismantle(object, saved ? "idle" : "destroyed");
      return this.failing(outcomeOf(error));
    }

    const inbox = type.objectClass === "instanceSpot" ? await this.firstMessage(claimed.inbox) : undefined;
    let written = await location.lease.write((writer) =>
      location.store.ready(writer, object.owned, { inbox, saved: first }),
    );
    if (written.outcome === "done" && (inbox ?? claimed.inbox)) {
      written = await location.lease.write((writer) => location.store.advanceInbox(writer, object.owned));
    }
    if (written.outcome !== "done" || object.status === "ended") {
      await dismantle(object, "lost");
      return this.failing(refused("Unavailable", `"${object.slot.id}" was lost while it was created`));
    }
    open(object);
    if (type.objectClass === "actor") enter(entry, object, traceOnly(delivery.frame));
    for (const parked of this.hold.parked) if (parked instanceof Letter) parked.underWay = false;
    return letter.isCall
      ? undefined
      : this.only(placedHere(object, saved ? PlacedOutcome.Existing : PlacedOutcome.Created));
  }

  /** DU-6: gives the object its saved state, or says why this node cannot. What is in the store is not touched. */
  private async revive(object: LiveObject, { version, state }: Saved): Promise<Outcome | undefined> {
    const declaration = this.type.options.state;
    const what = `version ${version} of the saved state of "${object.slot.id}"`;
    // Unavailable, so that placement goes on to a node that does.
    if (!declaration?.durable)
      return refused(
        "Unavailable",
        `"${object.slot.id}" has saved state, and its type is not durable on ${object.ref.rid}`,
      );
    if (!reads(versionsOf(declaration), version)) {
      return refused("Unavailable", `${object.ref.rid} does not read ${what}`);
    }
    try {
      object.state = await readState(declaration, state, version);
      return undefined;
    } catch (err) {
      object.home.env.monitor.log.error(
        { err, target: object.slot.id },
        "could not read or migrate saved state",
      );
      return refused(
        "DataLost",
        `${object.ref.rid} could not read or migrate ${what}, which stays as it is; its log has the cause`,
      );
    }
  }

  /** OB-7: puts a recovered message at the head of the queue, or else gives the first message to store. */
  private async firstMessage(recovered: InboxEntry | undefined): Promise<InboxEntry | undefined> {
    const { home, slot } = this.letter;
    const { env } = home;
    const { parked } = this.hold;
    if (recovered) {
      const frame = { ...Routed.decode(recovered.message), timeLeftMs: Math.ceil(recovered.timeLeftMs) };
      const delivery = new Delivery(env, nowhere("the inbox"), frame, costOf(recovered.message.length));
      return void parked.unshift(new Letter(home, slot, delivery));
    }
    const find = (): Letter | undefined =>
      parked.find(
        (each): each is Letter => each instanceof Letter && each.isCall && !each.answered && !each.subscriber,
      );
    await env.progress.until(() => find() !== undefined, env.timeouts.sendMs);
    const first = find();
    if (!first) return undefined;
    first.underWay = true;
    const { frame, expiresAt } = first.delivery;
    const timeLeftMs =
      expiresAt === Infinity ? env.timeouts.requestMs : Math.max(1, Math.ceil(expiresAt - env.clock.now()));
    return { message: Routed.encode(frame), timeLeftMs };
  }

  private refusedBy(result: Exclude<ClaimResult, Claimed>): Verdict {
    const { id } = this.letter.slot;
    switch (result.outcome) {
      case "full":
        return this.full("capacity");
      case "owned": {
        const { type, ...place } = result.authority;
        const placed = succeeded(Placed, { outcome: PlacedOutcome.Elsewhere, objectType: type, ...place });
        return this.turnAway(placed, "forward");
      }
      case "banned": {
        const outcome = refused(
          "Unavailable",
          `the store may have lost data, and takes no claims for ${Math.ceil(result.forMs)} ms`,
        );
        return this.turnAway(outcome, outcome);
      }
      case "dormant":
        return this.failing(
          refused("TypeMismatch", `"${id}" is a "${result.type}", not a "${this.type.name}"`),
        );
      case "missing":
        return this.failing(refused("NotFound", `there is no "${id}"`));
    }
  }

  private full(cause?: "capacity" | "pendingActivations"): Verdict {
    const { env, node, activations } = this.type.home;
    if (cause) activations.failures++;
    if (cause)
      env.monitor.report({ type: "reservationFailed", mesh: node.mesh, objectType: this.type.name, cause });
    return this.turnAway(succeeded(Placed, { outcome: PlacedOutcome.Full }), "forward");
  }

  /** One answer for all that wanted it created or activated, and another for all calls. */
  private turnAway(placed: Outcome, call: Outcome | "forward"): Verdict {
    return (letter) => {
      const { operation } = letter.delivery.frame;
      if (operation === Operation.Create || operation === Operation.Activate) return placed;
      return call === "forward" ? call : notHere(letter, call);
    };
  }

  /** The failure goes to those who asked for this activation. Other creators get their own try, with their own arguments. */
  private failing(outcome: Outcome): Verdict {
    const forCalls = { ...outcome, failure: outcome.failure && { ...outcome.failure, notRun: true } };
    return (letter) => {
      const alike = !this.creates && (letter.delivery.frame.activate || !this.letter.delivery.frame.activate);
      if (letter.isCall) return alike ? notHere(letter, { ...forCalls, payload: undefined }) : undefined;
      return letter === this.letter ? outcome : undefined;
    };
  }

  private only(outcome: Outcome): Verdict {
    return (letter) => (letter === this.letter ? outcome : undefined);
  }
}
