import type { CloseReason } from "../core/events.js";
import { nameOf } from "../wire/enums.js";
import { CloseReason as Tag, Packet, type PacketBodyInput } from "../wire/generated/session.js";

export const SESSION_VERSION = 1;

/** SS-10: how many heartbeat intervals may be silent. */
export const SILENT_BEATS = 3;

/** The wire's tag for each reason, whose name there begins with a capital. */
const REASON_TAGS = Object.fromEntries(
  Object.entries(Tag).map(([name, tag]) => [name[0]!.toLowerCase() + name.slice(1), tag]),
) as Record<Uncapitalize<keyof typeof Tag>, Tag>;

export function tagOf(reason: CloseReason): Tag {
  return REASON_TAGS[reason];
}

/** A newer peer may give a reason that has no name here. */
export function reasonOf(tag: Tag): CloseReason {
  return nameOf(REASON_TAGS, tag) ?? "connectionLost";
}

export function packetOf(body: PacketBodyInput): Uint8Array {
  return Packet.encode({ body });
}
