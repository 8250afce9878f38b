import { refused } from "../calls/outcome.js";
import type { Recovery, Tenant } from "../location/lease.js";
import type { Holding } from "../location/store.js";
import { abandon, end, lose } from "./ending.js";
import { reinstateEntrySpot } from "./entry-spot.js";
import type { LiveObject } from "./live-object.js";
import type { ObjectHost } from "./object-server.js";

/** Few enough that one script does not hold Redis up, and enough for 100,000 objects well within a lease. */
const BATCH = 250;

export function holdingOf(object: LiveObject): Holding {
  const { mesh, rid, generation } = object.ref;
  const state = (
    object.arrived && object.status === "creating" ? "ready" : object.status
  ) as Holding["state"];
  return {
    ...object.owned,
    state,
    type: object.type.storedName,
    generation,
    mesh,
    rid,
    saved: object.durable?.saved,
  };
}

/** All of a host's objects at once: what becomes of them when its lease lapses or is lost, and when it stops. */
export class Holdings implements Tenant {
  constructor(private readonly host: ObjectHost) {
    host.location.lease.add(this);
  }

  lapsed(): void {
    this.host.executor.invoker.scope.abortObstructed();
  }

  overdue(): void {
    const outcome = refused("Unavailable", "the object's host cannot renew its lease");
    this.host.residents.refuseParked(({ delivery }) => (delivery.isRequest ? outcome : undefined));
  }

  /** OW-9. */
  async restore({ write, epoch }: Recovery): Promise<void> {
    const { residents, location } = this.host;
    const { lease, store } = location;
    const objects = residents.objects;
    for (let start = 0; start < objects.length;) {
      const batch = objects
        .slice(start, start + BATCH)
        .filter(({ status, inDoubt }) => status !== "ended" && !inDoubt);
      const holdings = batch.map(holdingOf);
      const result = await write((writer) =>
        store.reassert(writer, { holdings, epoch, unbroken: lease.valid }),
      );
      if (result.outcome === "banned") {
        await lease.pause(Math.ceil(result.forMs));
        continue;
      }
      for (const object of batch.filter((_, index) => !result.kept[index])) {
        // That write waits for this recovery, and fails only if the host stops.
        if (object.type.objectClass === "entrySpot") reinstateEntrySpot(object.home).catch(() => {});
        else lose(object);
      }
      start += BATCH;
    }
  }

  /** SD-10: timers would otherwise keep a draining host at work for ever. */
  suspendTimers(): void {
    for (const { timers } of this.host.residents.objects) timers?.suspend();
  }

  /** SD-11: Actors first, so that each Spot sees its members leave. */
  async endAll(): Promise<void> {
    const { residents } = this.host;
    const endOne = (object: LiveObject): Promise<void> =>
      new Promise((resolve) => {
        const work = async (): Promise<undefined> =>
          void (object.status === "ready" && (await end(object, "shutdown")));
        residents.whenSettled(object.slot, () => resolve(residents.change(object.slot, work)));
      });
    for (const classes of [["actor"], ["userSpot", "instanceSpot"], ["entrySpot"]]) {
      await Promise.all(
        residents.objects.filter(({ type }) => classes.includes(type.objectClass)).map(endOne),
      );
    }
  }

  /** SD-7: the host has given up on its handlers. */
  abandonAll(): void {
    const { env, residents } = this.host;
    const outcome = refused("ShuttingDown", "the host stopped before this call's turn");
    residents.refuseParked(() => outcome);
    for (const slot of residents.allSlots) slot.abandon(env);
    for (const object of residents.objects) abandon(object);
  }
}
