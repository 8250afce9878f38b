/** Where a call goes. */
export type Target =
  /** One of the nodes that serve the channel. */
  | { readonly kind: "channel"; readonly channel: string }
  /** One node, and the contract of one of its node services. */
  | { readonly kind: "node"; readonly mesh: string; readonly rid: string; readonly contract: string };

/** What a Routed frame calls the target. */
export function targetName(target: Target): string {
  switch (target.kind) {
    case "channel":
      return target.channel;
    case "node":
      return target.contract;
  }
}
