import type { ObjectKey } from "../../ts-impl/src/location/store.js";
import type { Kind, Located, Location, Place } from "./model.js";
import type { Read, ReadConnection } from "./store/connection.js";
import { fieldsOf } from "./store/layout.js";
import { isLive, nodeKey, readNamespace, type Reading } from "./store/reading.js";

/** ST-2. The token stays in the store, and so does the state itself. */
const FIELDS = [
  ...["lease", "state", "type", "generation", "mesh", "rid"],
  ...["moveLease", "moveMesh", "moveRid"],
  ...["savedType", "savedGeneration", "savedVersion"],
] as const;

/** What the store has under each key, in their order, with the reading that it was judged by. */
export async function readObjects(
  store: ReadConnection,
  keys: readonly ObjectKey[],
): Promise<[Located[], Reading]> {
  const reads = keys.flatMap((key): Read[] => [
    ["hmget", store.keys.object(key), ...FIELDS],
    ["hstrlen", store.keys.object(key), "savedState"],
  ]);
  const [reading, replies] = await readNamespace(store, reads);
  const nodes = new Map(
    reading.entries
      .filter(({ kind }) => kind === "node")
      .map(({ scope, rid, info }) => [nodeKey(scope, rid), info]),
  );
  const place = (host: string, mesh = "", rid = ""): Place => {
    const { machine = null, endpoint = null } = nodes.get(nodeKey(mesh, rid)) ?? {};
    return { mesh, rid, host, machine, endpoint, leaseLeftMs: reading.leases.get(host) ?? null };
  };

  const objects = keys.flatMap(({ kind, id }, index): Located[] => {
    const record = fieldsOf(FIELDS, replies[2 * index]);
    const { lease, moveLease, savedType } = record;
    if (lease === undefined && savedType === undefined) return [];
    const owned = isLive(reading, lease);
    // A host that shuts down revokes its lease, and leaves its records to be swept.
    const dormant = savedType !== undefined && !reading.leases.has(lease ?? "");
    const bytes = replies[2 * index + 1] as number;
    return [
      {
        kind,
        id,
        type: record.type ?? savedType!,
        state: owned ? (record.state as Located["state"]) : dormant ? "dormant" : "lapsed",
        generation: record.generation ?? record.savedGeneration!,
        owner: dormant ? null : place(lease!, record.mesh, record.rid),
        // ST-27: a mark whose lease is over can no longer be committed.
        movingTo: isLive(reading, moveLease) ? place(moveLease!, record.moveMesh, record.moveRid) : null,
        durable: savedType === undefined ? null : { stateVersion: Number(record.savedVersion), bytes },
      },
    ];
  });
  return [objects, reading];
}

export async function locate(store: ReadConnection, id: string, only?: Kind): Promise<Location> {
  const kinds: Kind[] = only ? [only] : ["spot", "actor"];
  const [objects, { banDue, banLeftMs }] = await readObjects(
    store,
    kinds.map((kind) => ({ kind, id })),
  );
  return { id, objects, certain: !banDue && banLeftMs === 0 };
}
