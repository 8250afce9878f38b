import { codeOf, HANDLED, type Outcome } from "../calls/outcome.js";
import { TARGET_KINDS } from "../calls/outbox.js";
import { decodePayload } from "../calls/payload.js";
import type { Trace } from "../core/telemetry.js";
import type { Move } from "../location/store.js";
import { control, sync } from "../mesh/control.js";
import type { Peer } from "../mesh/peer.js";
import { wake } from "../objects/birth.js";
import type { Deadline } from "../objects/deadline.js";
import { abandon } from "../objects/ending.js";
import { outcomeOf } from "../objects/follower.js";
import { holdingOf } from "../objects/holdings.js";
import type { Home } from "../objects/home.js";
import { traceOnly, type Cause } from "../objects/cause.js";
import { notify } from "../objects/hook-turn.js";
import type { LiveObject } from "../objects/live-object.js";
import { leave } from "../objects/membership.js";
import { Cancel, Chunk, Flush, Offer, Reserved, type JoiningInput } from "../wire/generated/relocation.js";
import { carriedVersion, pack } from "./cargo.js";
import type { Frozen } from "./freeze.js";

/** Small enough not to hold up the calls that share its lane. One is in flight for each move. */
const CHUNK_BYTES = 256 * 1024;
const CHUNK_ENVELOPE_BYTES = 128;

/** The source's side of moving one frozen unit. It may try several nodes, and ends with `finish`. */
export class Departure {
  private readonly home: Home;
  private readonly objects: readonly LiveObject[];
  private cause: Cause | undefined;
  private cargo: Uint8Array | undefined;
  private arrived: { readonly peer: Peer; readonly moveId: string } | undefined;

  constructor(
    private readonly frozen: Frozen,
    private readonly deadline: Deadline,
  ) {
    this.objects = frozen.objects;
    this.home = frozen.objects[0]!.home;
  }

  get moved(): boolean {
    return this.arrived !== undefined;
  }

  /** RL-5 to RL-10. Unless the outcome is a success, the unit is certainly still here, and whole. */
  to(peer: Peer, joining?: JoiningInput, trace?: Trace): Promise<Outcome | "full"> {
    const [{ slot, type }] = this.objects as [LiveObject];
    const observation = this.home.env.telemetry?.begin(
      { role: "move", kind: slot.kind, service: type.name, method: joining ? "join" : "move", id: slot.id },
      trace,
    );
    if (!observation) return this.transfer(peer, joining);
    this.cause = traceOnly(observation.trace);
    return observation.follow(async () => {
      const outcome = await this.transfer(peer, joining);
      observation.end(outcome === "full" ? "CapacityExceeded" : codeOf(outcome));
      return outcome;
    });
  }

  private async transfer(peer: Peer, joining: JoiningInput | undefined): Promise<Outcome | "full"> {
    const { env, executor, node } = this.home;
    const { outbox } = executor.invoker.scope;
    const moveId = env.random.textToken();
    const objects = this.objects.map((object) => ({
      ...object.owned,
      kind: TARGET_KINDS[object.slot.kind],
      objectType: object.type.name,
      generation: object.generation,
      stateVersion: carriedVersion(object),
      durable: object.durable !== undefined,
    }));
    // A target that is frozen must not hold the unit for the whole of a drain.
    const step = (): { timeoutMs: number } => ({
      timeoutMs: Math.min(this.deadline.options.timeoutMs!, env.timeouts.handshakeMs),
    });
    let outcome: Outcome;
    let settle: (() => Promise<boolean>) | undefined;
    try {
      outcome = await control(outbox, peer, "offer", Offer, { moveId, objects, joining }, step());
      if (outcome.failure) return outcome;
      if ((decodePayload(Reserved, outcome, "offer", false) as Reserved).full) return "full";

      const cargo = (this.cargo ??= await this.takeLeave());
      const size = Math.max(1, Math.min(CHUNK_BYTES, peer.messageBytes - CHUNK_ENVELOPE_BYTES));
      for (let at = 0; at < cargo.length && !outcome.failure; at += size) {
        const last = at + size >= cargo.length;
        const moving = this.objects.map(({ owned }) => ({
          ...owned,
          newToken: owned.token,
          kindLimit: 0,
          typeLimit: 0,
        }));
        if (last) settle = await this.doubt({ moveId, mesh: node.mesh, rid: peer.rid, objects: moving });
        outcome = await control(
          outbox,
          peer,
          "chunk",
          Chunk,
          { moveId, bytes: cargo.subarray(at, at + size), last },
          step(),
        );
      }
    } catch (error) {
      outcome = outcomeOf(error);
    }
    if (!outcome.failure || (settle && !(await settle()))) {
      this.arrived = { peer, moveId };
      return HANDLED;
    }
    control(outbox, peer, "cancel", Cancel, { moveId }, { timeoutMs: env.timeouts.sendMs }).catch(() => {});
    return outcome;
  }

  /**
   * RL-11, RL-12: lets the unit go if it has moved, and otherwise puts it back to work.
   *
   * @param first - Queues a turn that is to run before the messages that were held.
   */
  async finish(first?: () => void): Promise<void> {
    const { objects, arrived, home } = this;
    if (!arrived) {
      for (const object of objects)
        if (object.status === "ready" && !object.activated) await wake(object, this.cause);
      first?.();
      return this.frozen.thaw();
    }
    const { node, follower } = home;
    const heard = [node.local, ...node.peers].map(({ rid, lastEvent }) => ({ rid, sequence: lastEvent }));
    leave(objects[0]!, this.cause);
    for (const object of objects) {
      abandon(object);
      object.moved = true;
      follower.router.cache.set(object.slot, arrived.peer);
    }
    await this.frozen.thaw();
    for (const { slot, subscriptions } of objects) {
      void follower.router.mark(
        slot,
        arrived.peer,
        Flush.encode({ moveId: arrived.moveId, heard: subscriptions && heard }),
      );
    }
  }

  /** Runs the last turns here, members first, and packs what they leave. */
  private async takeLeave(): Promise<Uint8Array> {
    const { env, executor, node, sessions } = this.home;
    for (const object of [...this.objects].reverse()) {
      const { options } = object.type;
      if (!object.activated || !(options.deactivate ?? options.activate)) continue;
      await notify(
        object,
        "deactivate",
        (ctx) => {
          // No sooner: if the object is lost while this turn waits for the lease, the hook is still owed (OW-10).
          object.activated = false;
          return options.deactivate?.(ctx, "moved");
        },
        { cause: this.cause },
      );
    }
    // RL-15: what they sent from here must be read before anything that they send from there.
    const senders = this.objects.filter(({ unsent }) => unsent !== undefined);
    await env.progress.until(() => senders.every(({ unsent }) => unsent === 0), env.timeouts.sendMs);
    if (senders.length > 0)
      await sync(executor.invoker.scope.outbox, [node.local, ...node.peers], env.timeouts.sendMs);
    await sessions.flush(
      this.objects.map(({ session }) => session),
      env.timeouts.handshakeMs,
    );
    return pack(this.objects);
  }

  /**
   * RL-10: from here the target may commit, so the unit is in doubt. It resolves to the function that settles that,
   * which in turn resolves to true if the unit is still this host's.
   */
  private async doubt(move: Move): Promise<() => Promise<boolean>> {
    const { lease, store } = this.home.location;
    const { epoch, id } = await lease.steadyTerm();
    const setDoubt = (inDoubt: boolean): void => this.objects.forEach((object) => (object.inDoubt = inDoubt));
    setDoubt(true);
    return async () => {
      for (let recorded = id; ;) {
        const term = await lease.steadyTerm();
        // A recovery has passed these over, and the store may have lost a commit: only after a ban can it tell.
        if (term.id !== recorded) {
          const holdings = this.objects.map(holdingOf);
          const result = await lease.write((writer) =>
            store.reassert(writer, { holdings, epoch, unbroken: false }),
          );
          if (result.outcome === "banned") await lease.pause(Math.ceil(result.forMs));
          else if (result.kept.includes(false)) return false;
          else recorded = term.id;
          continue;
        }
        const { outcome } = await lease.write((writer) => store.abortMove(writer, move));
        if (outcome !== "done") return false;
        if (lease.holds(recorded)) {
          setDoubt(false);
          return true;
        }
      }
    };
  }
}
