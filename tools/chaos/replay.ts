import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ACTOR_LIMIT } from "../simulate/application.js";
import { History, type Incarnation } from "../simulate/history.js";
import type { Entry } from "./journal.js";

/** The entries of every journal in a folder. A line that SIGKILL has cut short has no end, and is left out. */
export function readJournals(folder: string): Entry[] {
  return readdirSync(folder)
    .flatMap((name) => readFileSync(join(folder, name), "utf8").split("\n").slice(0, -1))
    .map((line) => JSON.parse(line) as Entry);
}

/** Tells the simulation's checker what the processes saw, in the order in which it happened. */
export function replay(entries: readonly Entry[]): History {
  let now = 0;
  const heldUntil = new Map<string, number>();
  // A host that has died holds no lease, which is all that the checker needs to know of it.
  const holdsLease = (host: string): boolean => now <= (heldUntil.get(host) ?? -Infinity);
  const history = new History({ now: () => now, isRunning: holdsLease, holdsLease }, ACTOR_LIMIT);
  const incarnations = new Map<number, Incarnation>();
  const known = ({ number }: Incarnation): Incarnation => incarnations.get(number)!;

  const tell = (entry: Entry): unknown => {
    switch (entry.type) {
      case "note":
        return history.note(entry.text, entry.subject);
      case "fail":
        return history.fail(entry.check, entry.detail, entry.subject);
      case "up": {
        const { key, host, number } = entry.incarnation;
        return incarnations.set(number, history.up(key, host));
      }
      case "down":
        return history.down(known(entry.incarnation), entry.reason);
      case "turn":
        return history.turn(known(entry.incarnation));
      case "handle":
        return history.handle(known(entry.incarnation), entry.message);
      case "acknowledged":
        return history.acknowledged(entry.key, entry.write);
      case "list":
        return history.checkList(entry.key, entry.list);
      case "leaseHeld":
        return heldUntil.set(entry.host, entry.until);
      case "linkBroke":
        return history.linkBroke();
      case "dataLost":
        return (history.dataLost = true);
    }
  };
  for (const entry of entries.toSorted((left, right) => left.at - right.at)) {
    now = entry.at;
    tell(entry);
  }
  return history;
}
