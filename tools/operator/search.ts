import type { ObjectKey } from "../../ts-impl/src/location/store.js";
import { readObjects } from "./locate.js";
import type { Kind, Located, ObjectPage } from "./model.js";
import type { ReadConnection } from "./store/connection.js";
import { fixedKey, prefixOf, SEPARATOR, split } from "./store/layout.js";

export const PAGE_SIZE = 50;
/** Redis does nothing else during a command, so each is kept to a millisecond or two. */
const [ENTRIES_A_READ, RECORDS_A_READ] = [4000, 200];
/** The most that one page may cost. Past it the page is short, and the next goes on from there. */
const [MOST_ENTRIES, MOST_RECORDS] = [200_000, 5000];

export interface Search {
  /** A part of the id, in any case. */
  readonly text?: string | undefined;
  readonly type?: { readonly kind: Kind; readonly name: string } | undefined;
  readonly node?: { readonly host: string; readonly mesh: string; readonly rid: string } | undefined;
  /** The `next` of the page before. */
  readonly after?: string | undefined;
}

interface Index {
  readonly key: string;
  readonly prefix: Buffer;
  /** Undefined for a member that cannot be of an object that is sought. */
  keyOf(parts: string[]): ObjectKey | undefined;
}

/** ST-2: a node's objects are among what its lease holds, and all others are found among the Ready. */
function indexFor({ keys }: ReadConnection, { type, node }: Search): Index {
  if (node) {
    return {
      key: fixedKey(keys, "held"),
      prefix: type ? prefixOf(node.host, type.kind) : prefixOf(node.host),
      keyOf: ([, kind, id, role]) => (role === "own" ? { kind: kind as Kind, id: id! } : undefined),
    };
  }
  return {
    key: fixedKey(keys, "ready"),
    prefix: type ? prefixOf(type.kind, type.name) : prefixOf(),
    keyOf: ([kind, , id]) => ({ kind: kind as Kind, id: id! }),
  };
}

function fits(object: Located, { type, node }: Search): boolean {
  const onNode = !node || (object.owner?.mesh === node.mesh && object.owner.rid === node.rid);
  return onNode && (!type || (object.kind === type.kind && object.type === type.name));
}

const beyond = (member: Buffer): Buffer => Buffer.concat([Buffer.from("("), member]);

/** One page of objects, in the order of the store's index. The first starts with any whose id is exactly the text. */
export async function search(store: ReadConnection, sought: Search): Promise<ObjectPage> {
  const { text = "", after } = sought;
  const index = indexFor(store, sought);
  const part = text.toLowerCase();
  // A dormant object is in no index, and is found only this way.
  const exact: ObjectKey[] =
    text === "" || after
      ? []
      : [
          { kind: "spot", id: text },
          { kind: "actor", id: text },
        ];
  const objects =
    exact.length > 0 ? (await readObjects(store, exact))[0].filter((each) => fits(each, sought)) : [];

  const end = beyond(Buffer.concat([index.prefix, SEPARATOR]));
  let position: Buffer = after ? Buffer.from(after, "base64url") : index.prefix;
  const pageUpTo = (member: Buffer): ObjectPage => ({ objects, next: member.toString("base64url") });
  for (let entries = 0, records = 0; entries < MOST_ENTRIES; entries += ENTRIES_A_READ) {
    const [reply] = await store.read([
      ["zrangebylex", index.key, beyond(position), end, "limit", 0, ENTRIES_A_READ],
    ]);
    const members = reply as Buffer[];
    const matches = members.flatMap((member) => {
      const key = index.keyOf(split(member));
      return key && key.id !== text && key.id.toLowerCase().includes(part) ? [{ ...key, member }] : [];
    });
    for (let at = 0; at < matches.length; at += RECORDS_A_READ) {
      const batch = matches.slice(at, at + RECORDS_A_READ);
      for (const object of (await readObjects(store, batch))[0]) {
        if (!fits(object, sought)) continue;
        // Only with one more in hand is it certain that there is a next page.
        if (objects.length === PAGE_SIZE) return pageUpTo(position);
        objects.push(object);
        position = batch.find(({ kind, id }) => kind === object.kind && id === object.id)!.member;
      }
      if ((records += batch.length) >= MOST_RECORDS) return pageUpTo(batch.at(-1)!.member);
    }
    if (members.length < ENTRIES_A_READ) return { objects, next: null };
    position = members.at(-1)!;
  }
  return pageUpTo(position);
}
