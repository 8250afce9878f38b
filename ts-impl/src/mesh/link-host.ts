import type { Transport } from "../transport/transport.js";
import type { Accept, Hello, Limits } from "../wire/generated/handshake.js";
import type { Judge } from "./admission.js";
import type { Ending, Link, LinkOwner } from "./link.js";

/** A link that has passed the handshake. */
export interface Admission {
  readonly link: Link;
  /** What the other end said of itself. */
  readonly greeting: Hello | Accept;
  /** The revision of what this node said of itself, which may be out of date by now (HS-14). */
  readonly announcedRevision: bigint;
  readonly dialed: boolean;
}

/** What the two sides of the handshake need of their node. */
export interface LinkHost extends Judge, Omit<LinkOwner, "info"> {
  readonly transport: Transport;
  readonly limits: Limits;
  admit(admission: Admission): void;
  /** An admitted link has ended. */
  lose(rid: string, ending: Ending): void;
  /** A link has ended before it was ready. */
  reportFailure(endpoint: string | undefined, rid: string | undefined, ending: Ending): void;
}
