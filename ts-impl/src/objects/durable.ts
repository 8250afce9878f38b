import { messageOf, notRun, SpotwireError } from "../core/errors.js";
import { overLimit } from "../core/settings.js";
import type { Receipt, Saved } from "../location/store.js";
import type { LiveObject } from "./live-object.js";
import { readState } from "./state.js";

/** An object's state as bytes. It throws an error that names the field that cannot be held, or the limit. */
export function encodeState(object: LiveObject, limit: "durableStateBytes" | "movedStateBytes"): Saved {
  const { codec, version } = object.type.options.state!;
  const what = `the state of "${object.slot.id}"`;
  let state: Uint8Array;
  try {
    state = codec.encode(object.state);
  } catch (cause) {
    throw new SpotwireError("InvalidOperation", `cannot encode ${what}: ${messageOf(cause)}`, { cause });
  }
  const allowed = object.home.env.limits[limit];
  if (state.length > allowed)
    throw new SpotwireError("CapacityExceeded", overLimit(what, state.length, `limits.${limit}`, allowed));
  return { version, state };
}

/** Keeps a durable object's state in step with the store, and its sends behind its saves (spec/durability.md). */
export class Durable {
  /** What the store has, or will have once the object is Ready. */
  saved: Saved | undefined;
  /** It has moved here, from a node where it may not have been durable, so the store may lack `saved`. */
  unwritten = false;
  private output: (() => void)[] = [];

  constructor(private readonly object: LiveObject) {}

  hold(send: () => void): void {
    this.output.push(send);
  }

  /** Takes the present state as the one in the store. It throws if that cannot be saved. */
  adopt(): Saved {
    return (this.saved = encodeState(this.object, "durableStateBytes"));
  }

  /** DU-2: saves what the turn changed, and then lets its sends go. If it rejects, the turn has been undone. */
  async commit(receipt?: Receipt): Promise<void> {
    const { object } = this;
    const { lease, store } = object.home.location;
    try {
      const saved = encodeState(object, "durableStateBytes");
      if (receipt || this.unwritten || Buffer.compare(saved.state, this.saved!.state) !== 0) {
        const { outcome } = await lease.write((writer) => store.save(writer, object.owned, saved, receipt));
        if (outcome !== "done") throw notRun("Unavailable", `"${object.slot.id}" is no longer on this host`);
        this.saved = saved;
        this.unwritten = false;
      }
    } catch (error) {
      await this.rollBack();
      throw error;
    }
    this.release();
  }

  /** DU-3. */
  async rollBack(): Promise<void> {
    const { object, saved } = this;
    this.output = [];
    if (saved) object.state = await readState(object.type.options.state!, saved.state, saved.version);
  }

  release(): void {
    if (this.unwritten) return;
    for (const send of this.output.splice(0)) send();
  }
}
