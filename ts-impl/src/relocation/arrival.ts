import type { Delivery } from "../calls/delivery.js";
import { codeOf, HANDLED, refused, succeeded, type Outcome } from "../calls/outcome.js";
import { messageOf, notRun } from "../core/errors.js";
import { overLimit } from "../core/settings.js";
import type { Trace } from "../core/telemetry.js";
import type { Move } from "../location/store.js";
import type { Peer } from "../mesh/peer.js";
import { install, newToken, open } from "../objects/birth.js";
import { abandon, dismantle } from "../objects/ending.js";
import type { Home } from "../objects/home.js";
import { traceOnly } from "../objects/cause.js";
import { Abandoned, logFailure, notify } from "../objects/hook-turn.js";
import { admit, tellJoinEnded } from "../objects/join.js";
import type { LiveObject } from "../objects/live-object.js";
import { enter } from "../objects/membership.js";
import type { ObjectType } from "../objects/object-type.js";
import { keyOf } from "../objects/slot.js";
import { reads, versionsOf } from "../objects/state.js";
import { HostState } from "../wire/generated/handshake.js";
import {
  Cargo,
  Flush,
  Reserved,
  type Chunk,
  type Offer,
  type Offered,
} from "../wire/generated/relocation.js";
import { unpack } from "./cargo.js";
import { awaitFlush, type Held } from "./flush.js";

interface Place extends Held {
  readonly offered: Offered;
  readonly type: ObjectType;
  readonly token: string;
}

/** The target's side of one move, from its Offer until the unit is at work here or the move is given up. */
export class Arrival {
  private readonly places: Place[] = [];
  private readonly chunks: Uint8Array[] = [];
  private bytes = 0;
  private last: Delivery | undefined;
  private cancelled = false;
  private committed = false;
  private trace: Trace | undefined;

  constructor(
    private readonly home: Home,
    readonly source: Peer,
    private readonly offer: Offer,
  ) {}

  /** It answers the Offer, and later the last Chunk. */
  async run(asked: Delivery): Promise<void> {
    let release = (): void => {};
    const released = new Promise<undefined>((resolve) => (release = () => resolve(undefined)));
    let unanswered: Delivery | undefined = asked;
    const [{ kind, objectType: service, id }] = this.offer.objects as [Offered];
    const observation = this.home.env.telemetry?.begin(
      { role: "arrival", ...keyOf({ kind, target: id }), service, method: "arrive" },
      asked.frame,
    );
    this.trace = observation?.trace;
    const answer = (outcome: Outcome): void => {
      if (outcome.failure) observation?.end(codeOf(outcome));
      (unanswered ?? this.last)?.answer(outcome);
      unanswered = this.last = undefined;
    };
    try {
      const refusal = await this.reserve(released);
      answer(refusal ?? succeeded(Reserved, { full: false }));
      if (!refusal) await this.receive(answer);
    } catch (error) {
      answer(refused("Unavailable", messageOf(error)));
    } finally {
      this.cancelled = true;
      observation?.end();
      release();
    }
  }

  take(delivery: Delivery, { bytes = new Uint8Array(), last }: Chunk): void {
    const { limits, progress } = this.home.env;
    this.bytes += bytes.length;
    if (this.cancelled || this.last || this.committed)
      return delivery.answer(refused("Unavailable", "the move has been given up"));
    if (this.bytes > limits.movedStateBytes) {
      this.cancel();
      const setting = `limits.movedStateBytes of ${this.home.node.info.rid}`;
      return delivery.answer(
        refused("CapacityExceeded", overLimit("the unit", this.bytes, setting, limits.movedStateBytes)),
      );
    }
    this.chunks.push(bytes);
    if (last) this.last = delivery;
    else delivery.answer(HANDLED);
    progress.notify();
  }

  cancel(): void {
    this.cancelled = true;
    this.home.env.progress.notify();
  }

  private get move(): Move {
    const { node } = this.home;
    const objects = this.places.map(({ offered, slot, type, token }) => ({
      ...{ kind: slot.kind, id: slot.id, token: offered.token, newToken: token },
      ...this.home.capacityFor(type),
    }));
    return { moveId: this.offer.moveId, mesh: node.mesh, rid: node.info.rid, objects };
  }

  /** RL-5: holds the ids and reserves room for them, or says why not. */
  private async reserve(released: Promise<undefined>): Promise<Outcome | undefined> {
    const { home, offer } = this;
    const { node, residents, location } = home;
    const full = succeeded(Reserved, { full: true });
    const { state, placement, rid } = node.info;
    // A join has no other node to go to.
    if (offer.joining ? node.draining : state !== HostState.Serving || placement?.weight === 0) return full;
    if (!location.lease.valid) return refused("Unavailable", `${rid} cannot renew its lease`);

    for (const offered of offer.objects) {
      const { id, objectType, stateVersion } = offered;
      const { kind } = keyOf({ kind: offered.kind, target: id });
      const type = home.typeOf(kind, objectType);
      if (!type) return refused("NotFound", `${rid} hosts no "${objectType}"`);
      if (stateVersion !== 0 && !reads(versionsOf(type.options.state), stateVersion)) {
        return refused(
          "TypeMismatch",
          `${rid} does not read version ${stateVersion} of the state of "${objectType}"`,
        );
      }
      // What is in the store would go stale, and could be revived later as if it were the latest.
      if (offered.durable && !type.options.state?.durable)
        return refused("TypeMismatch", `"${objectType}" is not durable on ${rid}`);
      const slot = residents.slotFor(kind, id);
      if (slot.object ?? slot.hold) return refused("Unavailable", `${rid} is still busy with "${id}"`);
      void residents.change(slot, (hold) => {
        this.places.push({ offered, type, slot, hold, token: newToken(type), markers: 1 });
        return released;
      });
    }
    const { move } = this;
    const { outcome } = await location.lease.write((writer) => location.store.reserveMove(writer, move));
    if (outcome === "done") return undefined;
    return outcome === "full"
      ? full
      : refused("Unavailable", `the store refused the reservation (${outcome})`);
  }

  private async receive(answer: (outcome: Outcome) => void): Promise<void> {
    const { env, location, executor } = this.home;
    const given = (): boolean => this.cancelled || this.source.gone || executor.invoker.scope.stopped;
    await env.progress.until(() => this.last !== undefined || given(), env.timeouts.requestMs);
    const refusal =
      given() || !this.last
        ? refused("Unavailable", "the move has been given up")
        : await this.restore(answer);
    if (!refusal) return awaitFlush(env, this.source, this.offer.moveId, this.places);

    for (const { slot } of this.places) if (slot.object) abandon(slot.object);
    const { move } = this;
    await location.lease.write((writer) => location.store.abortMove(writer, move));
    answer(refusal);
  }

  /** RL-8, RL-9: undefined once the unit is committed and up; otherwise why it is not. */
  private async restore(answer: (outcome: Outcome) => void): Promise<Outcome | undefined> {
    const { home, places } = this;
    const { joining } = this.offer;
    const objects = places.map(({ type, slot, token, offered }) =>
      Object.assign(install(type, slot, token, offered.generation), { inDoubt: true, arrived: true }),
    );
    const bringUps: (() => Promise<unknown>)[] = [];
    let cargo: Cargo;
    try {
      cargo = Cargo.decode(Buffer.concat(this.chunks.splice(0)));
      for (const [index, object] of objects.entries())
        bringUps.push(
          await unpack(
            object,
            places[index]!.offered.stateVersion,
            cargo.objects[index]!,
            traceOnly(this.trace),
          ),
        );
    } catch (err) {
      const { id } = places[bringUps.length]!.slot;
      home.env.monitor.log.error({ err, target: id }, "could not restore an object that was to move here");
      return refused(
        "DataLost",
        `${home.node.info.rid} could not restore the state of "${id}": ${messageOf(err)}`,
      );
    }

    const [root] = objects as [LiveObject];
    const arrive = async (): Promise<void> => {
      await this.commit(objects);
      answer(HANDLED);
      // Before any of their code runs, since a Spot may push to its members' clients from its first turn.
      for (const [index, object] of objects.entries())
        home.sessions.restore(object, cargo.objects[index]!.session);
      await this.bringUp(objects, bringUps);
    };
    if (!joining) {
      await arrive().catch((error: unknown) =>
        error instanceof Abandoned ? undefined : Promise.reject(error as Error),
      );
      if (!this.committed) return refused("Unavailable", "the commit lost to an abort");
      if (root.slot.kind === "actor" && root.status === "ready")
        enter(home.entry, root, traceOnly(this.trace));
      return undefined;
    }
    const { spotId, objectType: type, format, args: payload } = joining;
    const slot = home.residents.find("spot", spotId);
    const outcome =
      slot?.object && !slot.hold
        ? await admit(
            slot.object,
            root,
            { type, spotId, args: { format, payload }, trace: this.trace },
            arrive,
          )
        : "again";
    if (!this.committed)
      return outcome === "again" || !outcome
        ? refused("Unavailable", `"${spotId}" is not here, or is about to leave`)
        : outcome;
    if (!root.spot && root.status === "ready") enter(home.entry, root);
    void tellJoinEnded(
      root,
      {
        spotId,
        error: root.spot === slot?.object ? undefined : notRun("Unavailable", `"${spotId}" was lost`),
      },
      { cause: traceOnly(this.trace) },
    );
    return undefined;
  }

  private async commit(objects: readonly LiveObject[]): Promise<void> {
    const { location, follower } = this.home;
    const { move } = this;
    const { outcome } = await location.lease.write((writer) => location.store.commitMove(writer, move));
    if (outcome === "banned") {
      // It may have landed before the store lost its data. After the ban the store says whether it still counts.
      await location.lease.pause(this.home.env.timeouts.renewMs);
      return this.commit(objects);
    }
    if (outcome !== "done") throw new Abandoned(notRun("Unavailable", "the commit lost to an abort"));
    this.committed = true;
    for (const object of objects) object.inDoubt = false;
    for (const place of this.places) {
      // What this node forwarded when the object last left it may be on its way back.
      const earlier = follower.router.cache.last(place.slot);
      follower.router.cache.forget(place.slot);
      if (!earlier) continue;
      place.markers++;
      void follower.router.mark(place.slot, earlier.peer, Flush.encode({ moveId: this.offer.moveId }));
    }
  }

  private async bringUp(
    objects: readonly LiveObject[],
    bringUps: readonly (() => Promise<unknown>)[],
  ): Promise<void> {
    const [root, ...members] = objects as [LiveObject, ...LiveObject[]];
    for (const member of members) (root.members ??= new Set()).add(Object.assign(member, { spot: root }));
    for (const [index, object] of objects.entries()) {
      try {
        await bringUps[index]!();
      } catch (error) {
        logFailure(object, "create", error);
        if (object === root) for (const member of members) enter(this.home.entry, member);
        await dismantle(object, "destroyed");
      }
    }
    for (const object of objects.filter(({ status }) => status === "creating")) {
      open(object);
      // RL-9: a turn ends with a save, and this one comes before any message's.
      if (object.durable) void notify(object, "save", () => {});
    }
  }
}
