import { Call } from "../calls/call.js";
import { failed, refused, type Outcome } from "../calls/outcome.js";
import { NO_BYTES } from "../calls/payload.js";
import { messageOf, SpotwireError } from "../core/errors.js";
import type { ObjectKey } from "../location/store.js";
import { Operation, type Reply } from "../wire/generated/message.js";
import { notHere, type Letter } from "./letter.js";
import type { ObjectRouter } from "./object-router.js";
import { routeOf } from "./slot.js";

/** RL-13: enough for any real chain of moves, and it ends a loop. */
const MAX_HOPS = 8;

/**
 * Message Follow: sends on what comes for an object that has moved away. For that it is an ordinary sender, with a
 * router of its own, so that it keeps order in the same way when the object moves again.
 */
export class Follower {
  constructor(readonly router: ObjectRouter) {}

  follows(key: ObjectKey): boolean {
    return this.router.cache.has(key);
  }

  /** RL-13. The letter counts in this host's queues until it has been passed on, and for a request, answered. */
  forward(letter: Letter): void {
    const { slot, delivery, subscriber, home } = letter;
    const { frame, origin, expiresAt, isRequest } = delivery;
    const { clock, timeouts } = home.env;
    const timeoutMs = expiresAt === Infinity ? timeouts.requestMs : Math.ceil(expiresAt - clock.now());
    if (frame.hops >= MAX_HOPS)
      return letter.answer(
        notHere(letter, refused("Unavailable", `"${slot.id}" has moved too often to follow`)),
      );
    if (timeoutMs <= 0)
      return letter.answer(refused("DeadlineExceeded", "the request expired while its object moved"));

    const next = this.router.cache.last(slot);
    origin.reroute({
      ...routeOf(slot),
      rid: next && home.node.peer(next.peer.rid) === next.peer ? next.peer.rid : undefined,
    });
    const event = subscriber && { operation: Operation.Event, subscription: subscriber.name };
    const onward = {
      ...frame,
      ...routeOf(slot),
      ...event,
      callId: 0,
      timeLeftMs: 0,
      hops: frame.hops + 1,
      payload: frame.payload ?? NO_BYTES,
    };
    const call = new Call(
      this.router.outbox.tracker,
      onward,
      isRequest ? { timeoutMs, read: (reply) => reply } : undefined,
      undefined,
      (reply) => (reply ? letter.answer(reply as Reply) : letter.discard()),
      (error) => letter.answer(outcomeOf(error)),
    );
    this.router.submit(
      {
        kind: slot.kind,
        id: slot.id,
        type: frame.objectType,
        activate: frame.activate,
        mesh: home.node.mesh,
      },
      call,
    );
  }
}

/** A call's error, as the outcome to pass on to whoever it was made for. */
export function outcomeOf(error: unknown): Outcome {
  return error instanceof SpotwireError
    ? failed(error.code, error.message, error.errorId, error.notRun)
    : failed("InternalFailure", messageOf(error));
}
