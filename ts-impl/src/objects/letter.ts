import type { Delivery } from "../calls/delivery.js";
import type { BoundMethod } from "../calls/handlers.js";
import type { Outcome } from "../calls/outcome.js";
import { Operation } from "../wire/generated/message.js";
import type { Home } from "./home.js";
import type { LiveObject } from "./live-object.js";
import type { Slot } from "./slot.js";

/** A multicast event, for one subscription of one Spot. */
export interface Subscribed {
  readonly object: LiveObject;
  readonly name: string;
  readonly bound: BoundMethod;
  readonly sequence: bigint;
}

/** A message for an id, from its arrival until it is answered. For that time it counts in the mailbox and the job queue. */
export class Letter {
  answered = false;
  /** It may take effect although it fails: it is in the durable inbox, or the creation or end that it asks for is under way. */
  underWay = false;
  /** Set for a multicast event: whom it is for. */
  subscriber: Subscribed | undefined;

  constructor(
    readonly home: Home,
    readonly slot: Slot,
    readonly delivery: Delivery,
    /** Less than the delivery's cost, if it shares its payload with other letters. */
    private readonly jobCost = delivery.cost,
  ) {
    home.executor.jobs.add(jobCost);
    slot.add(home.env, delivery);
  }

  /** It takes a turn like a handler, and neither brings the object up nor ends it. */
  get isCall(): boolean {
    const { operation } = this.delivery.frame;
    return operation === Operation.Call || operation === Operation.Session;
  }

  /** Only the first answer counts. */
  answer(outcome: Outcome): void {
    if (this.answered) return;
    const { failure } = outcome;
    this.delivery.answer(
      this.underWay && failure ? { ...outcome, failure: { ...failure, notRun: false } } : outcome,
    );
    this.discard();
  }

  /** Lets go of it without a word. */
  discard(): void {
    const { home, slot } = this;
    if (this.answered) return;
    this.answered = true;
    home.executor.jobs.remove(this.jobCost);
    slot.remove(home.env, this.delivery.cost);
    home.residents.prune(slot);
  }
}

/** OB-12: the answer to a call whose object is not here. The sender learns first that its route is wrong. */
export function notHere({ delivery }: Letter, outcome: Outcome): Outcome {
  delivery.origin.reroute(delivery.frame);
  return outcome;
}
