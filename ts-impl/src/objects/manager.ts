import type {
  ActorManager,
  CreateOptions,
  GetOrCreateResult,
  ObjectManager,
  ObjectRef,
  SpotManager,
} from "../calls/managers.js";
import { CALL_OPTIONS, checkName, type RequestOptions, type Sender } from "../calls/outbox.js";
import type { ObjectTarget } from "../calls/target.js";
import type { Contract } from "../contract/contract.js";
import { notRun, SpotwireError } from "../core/errors.js";
import { checkOptions } from "../core/options.js";
import type { Authority, Lookup, NodeAddress, ObjectKind } from "../location/store.js";
import { Operation } from "../wire/generated/message.js";
import { Destroy, Destroyed, Placed, PlacedOutcome } from "../wire/generated/objects.js";
import { Deadline } from "./deadline.js";
import { banned, unanswered, type Command, type ObjectRouter } from "./object-router.js";

const OPTIONS = [...CALL_OPTIONS, "mesh"];
const PAGE_SIZE = 500;
/** During a ban an owner may register again at any moment, so it is worth asking before the ban ends. */
const BAN_POLL_MS = 250;

type Typed = ObjectTarget & { readonly type: string };

function refOf(id: string, { type, generation, mesh, rid }: Omit<Authority, "state">): ObjectRef {
  return Object.freeze({ id, type, generation, mesh, rid });
}

/** Creates, finds, lists and destroys objects of one kind, for one sender. */
abstract class Manager implements ObjectManager {
  protected abstract readonly kind: ObjectKind;

  constructor(
    protected readonly router: ObjectRouter,
    private readonly sender: Sender,
  ) {}

  /** OB-3. */
  async getOrCreate(
    contract: Contract,
    id: string,
    args?: unknown,
    options?: CreateOptions,
  ): Promise<GetOrCreateResult> {
    const { router } = this;
    const [target, deadline] = this.begin(contract, id, options);
    const { lifecycle } = contract;
    const create: Command = {
      operation: Operation.Create,
      packet: "create",
      input: lifecycle.create,
      output: Placed,
      refusable: lifecycle,
    };
    const ask = async (address: NodeAddress): Promise<Placed | undefined> => {
      const placed = (await router.command(
        this.sender,
        address,
        target,
        create,
        args,
        deadline.options,
      )) as Placed;
      return placed.outcome === PlacedOutcome.Full ? undefined : placed;
    };
    for (;;) {
      const found = await this.lookup(target, deadline);
      const owner = found.outcome === "owned" ? found.authority : undefined;
      if (owner?.state === "ready") return { ref: this.learn(target, owner), created: false };
      // An owner that is still creating or closing answers when that is over.
      const placed =
        (owner && (await ask(owner))) ??
        (await router.placement.place({ mesh: options?.mesh, ...target }, ask));
      if (placed.outcome === PlacedOutcome.Elsewhere) continue;
      const { generation = "", mesh = "", rid = "" } = placed;
      return {
        ref: this.learn(target, { type: target.type, generation, mesh, rid }),
        created: placed.outcome === PlacedOutcome.Created,
      };
    }
  }

  async find(contract: Contract, id: string, options?: RequestOptions): Promise<ObjectRef | undefined> {
    const [target, deadline] = this.begin(contract, id, options);
    const found = await this.lookup(target, deadline);
    return found.outcome === "owned" && found.authority.state === "ready"
      ? this.learn(target, found.authority)
      : undefined;
  }

  async *list(contract: Contract, options?: RequestOptions): AsyncIterable<ObjectRef> {
    let after: string | undefined;
    do {
      // Each page has its own timeout, since the pace is the reader's.
      const [, deadline] = this.begin(contract, contract.name, options);
      const reading = this.router.host.location.store
        .list(this.kind, contract.name, after, PAGE_SIZE)
        .catch(unanswered);
      const page = await deadline.within("the store", reading);
      for (const { id, authority } of page.objects) yield refOf(id, authority);
      after = page.next;
    } while (after !== undefined);
  }

  /** OB-9. */
  async destroy(contract: Contract, object: string | ObjectRef, options?: RequestOptions): Promise<boolean> {
    const { id, generation } = typeof object === "string" ? { id: object, generation: undefined } : object;
    const [target, deadline] = this.begin(contract, id, options);
    let found = await this.lookup(target, deadline);
    while (found.outcome === "dormant" && (generation ?? found.generation) === found.generation) {
      if (await deadline.within("the store", this.erase(target, found.generation))) return true;
      found = await this.lookup(target, deadline);
    }
    if (found.outcome !== "owned") return false;
    const destroy = {
      operation: Operation.Destroy,
      packet: "destroy",
      input: Destroy,
      output: Destroyed,
      refusable: contract.lifecycle,
    };
    const result = await this.router.command(
      this.sender,
      found.authority,
      target,
      destroy,
      { generation },
      deadline.options,
    );
    return (result as Destroyed).found;
  }

  /** DU-7: erases saved state that nobody owns, by owning it for a moment. No node has to be able to read it. */
  private async erase({ kind, id, type }: Typed, generation: string): Promise<boolean> {
    const { env, location } = this.router.host;
    const owned = { kind, id, token: env.random.textToken() };
    const claim = {
      ...owned,
      ...this.router.ownAddress,
      type,
      generation,
      reviveOnly: true,
      kindLimit: 0,
      typeLimit: 0,
    };
    const claimed = await location.lease.write((writer) => location.store.claim(writer, claim));
    if (claimed.outcome !== "claimed") return false;
    await location.lease.write((writer) =>
      location.store.release(writer, owned, claimed.generation === generation),
    );
    // A recovery in between would have left it where it was.
    return (
      claimed.generation === generation && (await this.router.lookup({ kind, id })).outcome !== "dormant"
    );
  }

  protected async createNew(
    contract: Contract,
    id: string,
    args: unknown,
    options: CreateOptions | undefined,
  ): Promise<ObjectRef> {
    const { ref, created } = await this.getOrCreate(contract, id, args, options);
    if (!created) throw new SpotwireError("AlreadyExists", `"${id}" exists already`, { notRun: true });
    return ref;
  }

  /** Reading the store waits for no gate, so it is admitted like a send; a request that follows is checked again. */
  private begin(contract: Contract, id: string, options: RequestOptions | undefined): [Typed, Deadline] {
    const { host, outbox } = this.router;
    const target = { kind: this.kind, id, type: contract.name };
    checkOptions(options, OPTIONS);
    options?.signal?.throwIfAborted();
    this.sender.admit({ target, kind: "oneWay" });
    checkName("id", id);
    return [target, new Deadline(host.env.clock, outbox.timeoutOf(options), options)];
  }

  /** It waits out a ban if the deadline allows, and fails for an object of another type. */
  private async lookup(
    { kind, id, type }: Typed,
    deadline: Deadline,
  ): Promise<Exclude<Lookup, { outcome: "banned" }>> {
    const { router } = this;
    for (;;) {
      const found = await deadline.within("the store", router.lookup({ kind, id }));
      if (found.outcome === "banned") {
        if (found.forMs >= deadline.leftMs) throw banned(found.forMs);
        await deadline.within(
          "the store",
          router.host.location.lease.pause(Math.min(Math.ceil(found.forMs), BAN_POLL_MS)),
        );
        continue;
      }
      const actual =
        found.outcome === "missing" ? type : found.outcome === "owned" ? found.authority.type : found.type;
      if (actual === type) return found;
      throw notRun(
        "TypeMismatch",
        `"${id}" is ${actual ? `a "${actual}"` : "an Entry Spot"}, not a "${type}"`,
      );
    }
  }

  private learn(target: Typed, place: Omit<Authority, "state">): ObjectRef {
    this.router.learn(target, place);
    return refOf(target.id, place);
  }
}

export class Spots extends Manager implements SpotManager {
  protected readonly kind = "spot";

  create(contract: Contract, args?: unknown, options?: CreateOptions): Promise<ObjectRef> {
    return this.createNew(contract, this.router.host.env.random.uuid(), args, options);
  }
}

export class Actors extends Manager implements ActorManager {
  protected readonly kind = "actor";

  create(contract: Contract, id: string, args?: unknown, options?: CreateOptions): Promise<ObjectRef> {
    return this.createNew(contract, id, args, options);
  }
}
