import { Letter } from "../objects/letter.js";
import type { Hold, Parked, Slot } from "../objects/slot.js";
import type { Environment } from "../core/environment.js";
import type { Peer } from "../mesh/peer.js";
import { Operation } from "../wire/generated/message.js";
import { Flush } from "../wire/generated/relocation.js";

/** An id that has moved here, and whose messages are still held. */
export interface Held {
  readonly slot: Slot;
  readonly hold: Hold;
  /** How many Markers it waits for before it takes new messages. */
  markers: number;
}

function flushOf(parked: Parked, moveId: string): Flush | undefined {
  const frame = parked instanceof Letter ? parked.delivery.frame : undefined;
  if (frame?.operation !== Operation.Marker || !frame.payload?.length) return undefined;
  try {
    const flush = Flush.decode(frame.payload);
    return flush.moveId === moveId ? flush : undefined;
  } catch {
    // It is then a Marker like any other.
    return undefined;
  }
}

/** RL-12: waits for what the source had for the unit, and puts it ahead of anything that came here directly. */
export async function awaitFlush(
  { progress, timeouts }: Environment,
  source: Peer,
  moveId: string,
  unit: readonly Held[],
): Promise<void> {
  const flushesIn = ({ hold }: Held): Flush[] =>
    hold.parked.flatMap((parked) => flushOf(parked, moveId) ?? []);
  await progress.until(
    () => source.gone || unit.every((held) => flushesIn(held).length >= held.markers),
    timeouts.handshakeMs,
  );
  const forwarded = (parked: Parked): boolean => parked instanceof Letter && parked.delivery.frame.hops > 0;
  for (const held of unit) {
    const { hold, slot } = held;
    const heard = flushesIn(held).flatMap((flush) => flush.heard ?? []);
    if (slot.object && heard.length > 0)
      slot.object.heard = new Map(heard.map(({ rid, sequence }) => [rid, sequence]));
    // The sort is stable.
    hold.parked.sort((left, right) => Number(forwarded(right)) - Number(forwarded(left)));
  }
}
