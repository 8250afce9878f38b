import type { Delivery } from "../calls/delivery.js";
import { HANDLED, refused, type Outcome } from "../calls/outcome.js";
import { decodePayload } from "../calls/payload.js";
import { messageOf } from "../core/errors.js";
import type { Peer } from "../mesh/peer.js";
import { Deadline } from "../objects/deadline.js";
import { outcomeOf } from "../objects/follower.js";
import type { Home, JoinMover } from "../objects/home.js";
import { joinHere, type Join } from "../objects/join.js";
import type { LiveObject } from "../objects/live-object.js";
import { ErrorCode, TargetKind } from "../wire/generated/message.js";
import { Cancel, Chunk, Offer } from "../wire/generated/relocation.js";
import { Arrival } from "./arrival.js";
import { Departure } from "./departure.js";
import { freeze, type Frozen } from "./freeze.js";

/** Between tries at a Spot that is itself on the move. */
const RETRY_MS = 20;

/** Anything else would make an Actor a member of an Actor, or a Spot a member of a Spot. Only an Actor joins. */
function isUnit({ objects: [root, ...members], joining }: Offer): boolean {
  if (root!.kind === TargetKind.Actor) return members.length === 0;
  return root!.kind === TargetKind.Spot && !joining && members.every(({ kind }) => kind === TargetKind.Actor);
}

/** One node's part in moves that others start, and in the moves of its Actors to the Spots that they join. */
export class Mover implements JoinMover {
  private readonly arrivals = new Map<string, Arrival>();

  constructor(private readonly home: Home) {}

  /** RL-1: answers a Control request from a peer. */
  control(from: Peer, delivery: Delivery): void {
    const { frame } = delivery;
    const arrivalOf = ({ moveId }: { moveId: string }): Arrival | undefined =>
      this.arrivals.get(`${moveId} ${from.rid}`);
    try {
      if (frame.packet === "offer") {
        const offer = decodePayload(Offer, frame, "offer", true) as Offer;
        if (offer.objects.length === 0 || arrivalOf(offer))
          throw new Error("an Offer must be new, and name an object");
        if (!isUnit(offer)) throw new Error("an Offer must be of one Actor, or of a Spot and its members");
        const key = `${offer.moveId} ${from.rid}`;
        const arrival = new Arrival(this.home, from, offer);
        this.arrivals.set(key, arrival);
        void arrival.run(delivery).then(() => this.arrivals.delete(key));
      } else if (frame.packet === "chunk") {
        const chunk = decodePayload(Chunk, frame, "chunk", true) as Chunk;
        const arrival = arrivalOf(chunk);
        if (arrival) arrival.take(delivery, chunk);
        else delivery.answer(refused("Unavailable", "the move has been given up"));
      } else if (frame.packet === "cancel") {
        arrivalOf(decodePayload(Cancel, frame, "cancel", true) as Cancel)?.cancel();
        delivery.answer(HANDLED);
      } else {
        delivery.answer(refused("NotFound", `there is no control request "${frame.packet}"`));
      }
    } catch (error) {
      delivery.answer(refused("TypeMismatch", messageOf(error)));
    }
  }

  /** RL-16. */
  async join(
    actor: LiveObject,
    join: Join,
    releaseGate: () => void,
    ended: (failure: Outcome | undefined) => void,
  ): Promise<void> {
    const { clock, timeouts } = this.home.env;
    const patience = new Deadline(clock, timeouts.handshakeMs, undefined);
    let frozen: Frozen | undefined;
    while (!frozen && actor.status === "ready" && !actor.doomed && patience.leftMs > 0)
      frozen = await freeze(actor, releaseGate);
    if (!frozen)
      return ended(refused("Unavailable", `"${actor.slot.id}" is ending, or did not come to rest`));

    const departure = new Departure(frozen, new Deadline(clock, timeouts.requestMs, undefined));
    const failure = await this.pursue(actor, join, departure, patience).catch(outcomeOf);
    await departure.finish(() => ended(failure));
  }

  /** The Spot may move while the Actor tries to reach it, even to this very node. */
  private async pursue(
    actor: LiveObject,
    join: Join,
    departure: Departure,
    patience: Deadline,
  ): Promise<Outcome | undefined> {
    const { node, location } = this.home;
    const { spotId, type: objectType, args } = join;
    for (;;) {
      const found = await joinHere(actor, join);
      if (!found || !("rid" in found)) return found;
      const peer = node.peer(found.rid);
      const outcome = peer
        ? await departure.to(
            peer,
            { spotId, objectType, format: args.format, args: args.payload },
            join.trace,
          )
        : refused("Unavailable", `there is no link to ${found.rid}`);
      if (outcome === "full")
        return refused("CapacityExceeded", `the node of "${spotId}" has no room for another Actor`);
      if (outcome.failure?.code !== ErrorCode.Unavailable || patience.leftMs <= 0)
        return outcome.failure && outcome;
      await location.lease.pause(RETRY_MS);
    }
  }
}
