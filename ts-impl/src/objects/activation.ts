import { costOf } from "../calls/call.js";
import { Delivery, nowhere } from "../calls/delivery.js";
import { refused, succeeded, type Outcome } from "../calls/outcome.js";
import { decodePayload } from "../calls/payload.js";
import { messageOf } from "../core/errors.js";
import type { ClaimResult, InboxEntry } from "../location/store.js";
import { HostState } from "../wire/generated/handshake.js";
import { Operation, Routed } from "../wire/generated/message.js";
import { Placed, PlacedOutcome } from "../wire/generated/objects.js";
import { claim, construct, install, open } from "./birth.js";
import { dismantle } from "./ending.js";
import { Abandoned, runHook } from "./hook-turn.js";
import { Letter } from "./letter.js";
import type { LiveObject } from "./live-object.js";
import { enter } from "./membership.js";
import type { ObjectType } from "./object-type.js";
import type { Verdict } from "./residents.js";
import type { Hold } from "./slot.js";

type Claimed = Extract<ClaimResult, { outcome: "claimed" }>;

export function placedHere(object: LiveObject, outcome: PlacedOutcome): Outcome {
  const { type, ...place } = object.ref;
  return succeeded(Placed, { outcome, objectType: type, ...place });
}

/** OB-12: the answer to a call whose object is not here. The sender learns first that its route is wrong. */
export function notHere({ delivery }: Letter, outcome: Outcome): Outcome {
  delivery.origin.reroute(delivery.frame);
  return outcome;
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

  async run(): Promise<Verdict> {
    const { type, letter } = this;
    const { activations, node, executor } = type.home;
    let args: unknown;
    try {
      if (letter.delivery.frame.operation === Operation.Create) {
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
      const { result, token } = await claim(type, letter.slot);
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
    // Its sender holds back the messages until it knows where they go.
    if (delivery.frame.operation === Operation.Activate)
      letter.answer(placedHere(object, PlacedOutcome.Created));
    try {
      const admit =
        type.objectClass === "actor" ? entry.type.options.admit?.bind(entry.type.options) : undefined;
      const newcomer = { ...object.member, args };
      if (admit)
        await runHook(entry, "admit", (ctx) => admit(ctx, newcomer), {
          cause: delivery,
          blocking: object.slot,
        });
      await construct(object, args, letter.answered ? undefined : delivery);
    } catch (error) {
      const outcome =
        error instanceof Abandoned
          ? refused(error.obstacle.code, error.message)
          : executor.invoker.outcomeOf(error, type.contract.lifecycle.refusal, object.slot.id, "create");
      await dismantle(object, "destroyed");
      return this.failing(outcome);
    }

    const inbox = type.objectClass === "instanceSpot" ? await this.firstMessage(claimed.inbox) : undefined;
    let written = await location.lease.write((writer) =>
      location.store.ready(writer, object.owned, { inbox }),
    );
    if (written.outcome === "done" && (inbox ?? claimed.inbox)) {
      written = await location.lease.write((writer) => location.store.advanceInbox(writer, object.owned));
    }
    if (written.outcome !== "done" || object.status === "ended") {
      await dismantle(object, "lost");
      return this.failing(refused("Unavailable", `"${object.slot.id}" was lost while it was created`));
    }
    open(object);
    if (type.objectClass === "actor") enter(entry, object);
    for (const parked of this.hold.parked) if (parked instanceof Letter) parked.stored = false;
    return letter.isCall ? undefined : this.only(placedHere(object, PlacedOutcome.Created));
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
    first.stored = true;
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
        return this.turnAway(placed, refused("Unavailable", `"${id}" is on another node now`));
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
    const message = `"${this.letter.slot.id}" is no longer on ${node.info.rid}, which has no room to bring it up`;
    return this.turnAway(succeeded(Placed, { outcome: PlacedOutcome.Full }), refused("Unavailable", message));
  }

  /** One answer for all that wanted it created or activated, and another for all calls. */
  private turnAway(placed: Outcome, call: Outcome): Verdict {
    return (letter) => {
      if (letter.isCall) return notHere(letter, call);
      return letter.delivery.frame.operation === Operation.Destroy ? undefined : placed;
    };
  }

  /** The failure goes to those who asked for this activation. Other creators get their own try, with their own arguments. */
  private failing(outcome: Outcome): Verdict {
    const forCalls = { ...outcome, failure: outcome.failure && { ...outcome.failure, notRun: true } };
    return (letter) => {
      if (letter.isCall)
        return letter.delivery.frame.activate
          ? notHere(letter, { ...forCalls, payload: undefined })
          : undefined;
      return letter === this.letter ? outcome : undefined;
    };
  }

  private only(outcome: Outcome): Verdict {
    return (letter) => (letter === this.letter ? outcome : undefined);
  }
}
