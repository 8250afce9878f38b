import type { Activity } from "../core/telemetry.js";

/** Where a call goes. */
export type Target =
  /** One of the nodes that serve the channel. */
  | { readonly kind: "channel"; readonly channel: string }
  /** One node, and the contract of one of its node services. */
  | { readonly kind: "node"; readonly mesh: string; readonly rid: string; readonly contract: string }
  | ObjectTarget
  /** Clients. The id is that of the Actor or Spot that pushes, or at a gateway that of the session. */
  | { readonly kind: "session"; readonly id: string }
  /** Every subscriber: Spots for `multicast`, and hosts for `fanout`. */
  | { readonly kind: "multicast" | "fanout"; readonly channel: string; readonly topic: string };

/** A Spot or an Actor, wherever it is. */
export interface ObjectTarget {
  readonly kind: "spot" | "actor";
  readonly id: string;
  /** Its contract's name. If it is given, an object of another type fails the call. */
  readonly type?: string | undefined;
  /** Instance intent: bring the Instance Spot up if it is missing. It needs `type`. */
  readonly activate?: boolean | undefined;
  /** The mesh in which to bring it up. */
  readonly mesh?: string | undefined;
}

export function isObjectTarget(target: Target): target is ObjectTarget {
  return target.kind === "spot" || target.kind === "actor";
}

/** What a frame calls the target. */
export function targetName(target: Target): string {
  if ("id" in target) return target.id;
  return target.kind === "node" ? target.contract : target.channel;
}

/** What telemetry calls the target. */
export function describeTarget(target: Target): Pick<Activity, "kind" | "service" | "id"> {
  const { kind } = target;
  if ("id" in target)
    return { kind, service: (isObjectTarget(target) && target.type) || kind, id: target.id };
  const id = "topic" in target ? target.topic : "rid" in target ? target.rid : undefined;
  return { kind, service: targetName(target), id };
}
