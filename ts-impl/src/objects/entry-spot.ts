import type { Definition } from "./definitions.js";
import { claim, construct, install, open } from "./birth.js";
import type { Home } from "./home.js";
import type { ObjectServer } from "./object-server.js";
import { ObjectType } from "./object-type.js";
import type { Slot } from "./slot.js";

/** The claim's token and generation, or undefined if the id is taken. It waits out a ban. */
async function claimEntry(
  type: ObjectType,
  slot: Slot,
): Promise<{ token: string; generation: string } | undefined> {
  const { env, location } = type.home;
  for (let warned = false; ; warned = true) {
    const { result, token } = await claim(type, slot);
    if (result.outcome === "claimed") return { token, generation: result.generation };
    if (result.outcome !== "banned") return undefined;
    if (!warned) {
      const message =
        "waiting, since the store is new or may have lost data; `spotwire store init` declares a new one";
      env.monitor.log.warn({ waitMs: Math.ceil(result.forMs) }, message);
    }
    await location.lease.pause(Math.ceil(result.forMs));
  }
}

/** OB-2: claims and initialises a node's Entry Spot. False if its id is taken. It rejects with what its hooks threw. */
export async function startEntrySpot(
  server: ObjectServer,
  definition: Definition,
  id: string,
): Promise<boolean> {
  const { residents, location } = server;
  const type = new ObjectType(server, definition);
  const slot = residents.slotFor("spot", id);
  const claimed = await claimEntry(type, slot);
  if (!claimed) return false;
  const entry = (server.entry = install(type, slot, claimed.token, claimed.generation));
  await construct(entry, undefined);
  await location.lease.write((writer) => location.store.ready(writer, entry.owned, {}));
  open(entry);
  return true;
}

/** OW-10: nobody else wants an Entry Spot's id, so if its record was swept, it is simply made again. */
export async function reinstateEntrySpot({ entry, location }: Home): Promise<void> {
  const claimed = await claimEntry(entry.type, entry.slot);
  if (!claimed) return;
  entry.token = claimed.token;
  await location.lease.write((writer) => location.store.ready(writer, entry.owned, {}));
}
