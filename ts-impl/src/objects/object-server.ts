import type { Delivery } from "../calls/delivery.js";
import { HANDLED, refused, succeeded, type Outcome } from "../calls/outcome.js";
import type { BoundMethod } from "../calls/handlers.js";
import { decodePayload } from "../calls/payload.js";
import type { Environment } from "../core/environment.js";
import { messageOf } from "../core/errors.js";
import { nameFault } from "../core/names.js";
import type { Executor } from "../execution/executor.js";
import type { Location } from "../location/location.js";
import type { Capacity, ObjectKind } from "../location/store.js";
import type { MeshNode } from "../mesh/mesh-node.js";
import { Operation } from "../wire/generated/message.js";
import { Destroy, Destroyed, PlacedOutcome } from "../wire/generated/objects.js";
import { ActivationLimit } from "./activation-limit.js";
import { Activation, placedHere } from "./activation.js";
import { wake } from "./birth.js";
import type { Definition } from "./definitions.js";
import { DurableTurn } from "./durable-turn.js";
import { end } from "./ending.js";
import type { Follower } from "./follower.js";
import type { Home, JoinMover } from "./home.js";
import { traceOnly, type Cause } from "./cause.js";
import { runJoin } from "./join.js";
import { Letter, notHere } from "./letter.js";
import type { JoinRequest, LiveObject } from "./live-object.js";
import { MessageTurn } from "./message-turn.js";
import { kindOf, ObjectType } from "./object-type.js";
import type { Residents, Verdict } from "./residents.js";
import type { SessionLink } from "./session-link.js";
import { absenceOf, keyOf } from "./slot.js";
import { TopicIndex } from "./topic-index.js";

/** What all the object servers of one host share. */
export interface ObjectHost {
  readonly env: Environment;
  readonly executor: Executor;
  readonly location: Location;
  readonly residents: Residents;
  readonly sessions: SessionLink;
}

/** The objects of one node: it takes each message for one of them to its mailbox, or starts what must happen first. */
export class ObjectServer implements Home {
  readonly env: Environment;
  readonly executor: Executor;
  readonly location: Location;
  readonly residents: Residents;
  readonly sessions: SessionLink;
  readonly activations: ActivationLimit;
  readonly topics = new TopicIndex();
  readonly types: readonly ObjectType[];
  readonly mover: JoinMover;
  entry!: LiveObject;

  constructor(
    host: ObjectHost,
    readonly node: MeshNode,
    definitions: readonly Definition[],
    pendingActivations: number,
    readonly follower: Follower,
    moverFor: (home: Home) => JoinMover,
  ) {
    ({ env: this.env, executor: this.executor, location: this.location, residents: this.residents } = host);
    this.sessions = host.sessions;
    this.activations = new ActivationLimit(this.env, pendingActivations);
    this.mover = moverFor(this);
    this.types = definitions.map((definition) => new ObjectType(this, definition));
  }

  typeOf(kind: ObjectKind, name: string | undefined): ObjectType | undefined {
    return this.types.find((type) => type.name === name && kindOf(type.objectClass) === kind);
  }

  capacityFor({ objectClass, options }: ObjectType): Capacity {
    const { actorLimit, spotLimit } = this.node.info.placement!;
    return { kindLimit: objectClass === "actor" ? actorLimit : spotLimit, typeLimit: options.limit ?? 0 };
  }

  /** True if the message was queued; otherwise it has been answered. */
  deliver(delivery: Delivery): boolean {
    const { kind, id } = keyOf(delivery.frame);
    const slot = this.residents.slotFor(kind, id);
    const letter = new Letter(this, slot, delivery);
    this.dispatch(letter);
    return !letter.answered;
  }

  dispatch(letter: Letter): void {
    const { slot, delivery } = letter;
    let outcome: Outcome | undefined;
    if (this.location.lease.overdue && delivery.isRequest) {
      outcome = refused("Unavailable", `the host of "${slot.id}" cannot renew its lease`);
    } else if (slot.hold && !slot.hold.passes?.(letter)) {
      slot.hold.parked.push(letter);
      this.env.progress.notify();
    } else if (letter.subscriber) {
      const { object, bound, sequence } = letter.subscriber;
      // RL-17: around a move, both nodes get the same events.
      const repeated = sequence <= (object.heard?.get(delivery.origin.rid) ?? -1n);
      if (object.moved) this.follower.forward(letter);
      else if (object.status === "ready" && !repeated) outcome = this.start(letter, object, bound);
      else letter.discard();
    } else {
      outcome = slot.object ? this.toObject(letter, slot.object) : this.toNobody(letter);
    }
    if (outcome) letter.answer(outcome);
  }

  end(object: LiveObject, reason: "destroyed" | "idle", cause?: Cause): void {
    const { slot } = object;
    object.doomed = true;
    this.residents.whenSettled(slot, () => {
      if (object.status !== "ready") return;
      void this.residents.change(slot, async (hold) => {
        hold.recalled = [];
        object.timers?.suspend();
        // An Actor may have got in meanwhile, and then the Spot stays.
        if (await end(object, reason, cause)) object.resumeTimers();
        object.doomed = false;
        return undefined;
      });
    });
  }

  join(actor: LiveObject, request: JoinRequest): void {
    void runJoin(actor, request);
  }

  private toObject(letter: Letter, object: LiveObject): Outcome | undefined {
    const { slot, delivery } = letter;
    const { operation, objectType = object.type.name, activate, subscription } = delivery.frame;
    if (objectType !== object.type.name) {
      return refused("TypeMismatch", `"${slot.id}" is a "${object.type.name}", not a "${objectType}"`);
    }
    if (operation === Operation.Session && slot.kind !== "actor") return unknownOperation(operation);
    if (activate && object.type.objectClass !== "instanceSpot") return notAnInstance(objectType);
    switch (operation) {
      case Operation.Call:
      case Operation.Session:
      case Operation.Event: {
        const methods =
          operation === Operation.Call
            ? object.type.methods
            : operation === Operation.Session
              ? this.sessions.methods
              : object.type.subscriptions.get(subscription ?? "")?.methods;
        const bound = this.executor.invoker.match(delivery, methods ?? new Map());
        return "handle" in bound ? this.start(letter, object, bound) : bound;
      }
      case Operation.Marker:
        return HANDLED;
      case Operation.Create:
      case Operation.Activate:
        return placedHere(object, PlacedOutcome.Existing);
      case Operation.Destroy:
        letter.underWay = true;
        return void this.residents.change(slot, async (hold) => {
          // Parked, so that it is answered if the store stays away.
          hold.parked.push(letter);
          const outcome = await this.destroy(letter, object);
          letter.underWay = false;
          return void letter.answer(outcome);
        });
      default:
        return unknownOperation(operation);
    }
  }

  private start(letter: Letter, object: LiveObject, bound: BoundMethod): Outcome | undefined {
    const { slot, durable, activated } = object;
    const { idempotencyKey } = letter.delivery.frame;
    const keyFault =
      idempotencyKey !== undefined &&
      (durable ? nameFault(idempotencyKey) : `needs a durable object, and "${slot.id}" is not`);
    if (keyFault) return refused("InvalidOperation", `an idempotency key ${keyFault}`);
    if (activated || slot.hold)
      return void slot.enter(new (durable ? DurableTurn : MessageTurn)(object, letter, bound));
    return void this.residents.change(slot, async (hold) => {
      hold.parked.push(letter);
      if (await wake(object, traceOnly(letter.delivery.frame))) return void object.resumeTimers();
      const outcome = refused(
        "InternalFailure",
        `"${slot.id}" could not be activated; its host's log has the cause`,
      );
      return (parked) => (parked.isCall || parked === letter ? outcome : undefined);
    });
  }

  private toNobody(letter: Letter): Outcome | undefined {
    const { slot, delivery } = letter;
    const { operation, objectType, activate } = delivery.frame;
    const fault = nameFault(slot.id);
    if (fault) return refused("InvalidOperation", `the id ${fault}`);
    // Its object was lost, and the id has a new slot.
    if (this.residents.find(slot.kind, slot.id) !== slot)
      return notHere(letter, refused("Unavailable", `"${slot.id}" was lost`));
    const places = operation === Operation.Create || operation === Operation.Activate;
    if (!places && this.follower.follows(slot)) return void this.follower.forward(letter);
    if (operation === Operation.Destroy) return succeeded(Destroyed, { found: false });
    if (operation === Operation.Marker) return HANDLED;
    if (operation === Operation.Event) return refused("NotFound", `there is no Spot "${slot.id}"`);
    if (!places && !letter.isCall) return unknownOperation(operation);

    const type = this.typeOf(slot.kind, objectType);
    // DU-6: any call revives a durable object.
    const durable = type?.options.state?.durable;
    if (!places && !activate && !durable) {
      return void this.residents.change(
        slot,
        (hold) => (hold.parked.push(letter), this.explainAbsence(letter)),
      );
    }
    if (!type) return notHere(letter, refused("NotFound", `${this.node.info.rid} hosts no "${objectType}"`));
    if (type.objectClass === "instanceSpot" && operation === Operation.Create) {
      return refused(
        "InvalidOperation",
        `"${type.name}" is an Instance Spot, which its first call brings up`,
      );
    }
    if (type.objectClass !== "instanceSpot" && activate) return notAnInstance(type.name);
    return void this.residents.change(slot, (hold) => new Activation(type, letter, hold).run());
  }

  /** OB-12: whether the object is gone or only elsewhere decides what its callers are told. */
  private async explainAbsence({ slot }: Letter): Promise<Verdict> {
    const found = await this.location.store.lookup({ kind: slot.kind, id: slot.id }).catch(() => undefined);
    const outcome =
      found?.outcome === "missing"
        ? refused("NotFound", absenceOf(slot))
        : refused("Unavailable", `"${slot.id}" is not on ${this.node.info.rid}`);
    return (letter) =>
      letter.isCall && !letter.delivery.frame.activate ? notHere(letter, outcome) : undefined;
  }

  private async destroy({ delivery }: Letter, object: LiveObject): Promise<Outcome> {
    let generation: string | undefined;
    try {
      ({ generation } = decodePayload(Destroy, delivery.frame, "destroy", true) as Destroy);
    } catch (error) {
      return refused("TypeMismatch", messageOf(error));
    }
    if (generation !== undefined && generation !== object.generation)
      return succeeded(Destroyed, { found: false });
    const fault = await end(object, "destroyed", traceOnly(delivery.frame)).catch(
      () => "the host has stopped",
    );
    return fault ? refused("InvalidOperation", fault) : succeeded(Destroyed, { found: true });
  }
}

function notAnInstance(type: string): Outcome {
  return refused("TypeMismatch", `"${type}" is no Instance Spot, so a call does not bring it up`);
}

function unknownOperation(operation: number): Outcome {
  return refused("NotFound", `there is no operation ${operation} on objects`);
}
