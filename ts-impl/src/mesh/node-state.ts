import type { HostEvent, HostState as StateName, ObjectRole as RoleName } from "../core/events.js";
import { nameFault } from "../core/names.js";
import { weightFault } from "../core/settings.js";
import { isLoopback, parseEndpoint } from "../transport/endpoint.js";
import { nameOf } from "../wire/enums.js";
import { HostState, ObjectRole, type NodeInfo, type Update } from "../wire/generated/handshake.js";

export const ROLE_TAGS: Readonly<Record<RoleName, ObjectRole>> = {
  none: ObjectRole.None,
  client: ObjectRole.Client,
  server: ObjectRole.Server,
};

/** SD-1: a state from a newer peer is treated as the one in which nothing is chosen. */
export function stateOf(info: Pick<NodeInfo, "state">): StateName {
  return nameOf(HostState, info.state) ?? "Preparing";
}

export function roleOf(info: NodeInfo): RoleName {
  return nameOf(ROLE_TAGS, info.role) ?? "none";
}

export function weightsOf({ channels = [] }: NodeInfo): Record<string, number> {
  return Object.fromEntries(channels.map(({ name, weight }) => [name, weight]));
}

/** HS-3: what is wrong with a node's channels or weights, if anything. */
export function weightsFault({ channels = [], placement }: NodeInfo): string | undefined {
  if (placement && weightFault(placement.weight)) return `the placement weight is ${placement.weight}`;
  for (const { name, weight } of channels) {
    const fault = nameFault(name);
    if (fault) return `a channel's name ${fault}`;
    if (weightFault(weight)) return `channel "${name}" weighs ${weight}`;
  }
  return new Set(channels.map(({ name }) => name)).size < channels.length
    ? "a channel is listed twice"
    : undefined;
}

/** HS-15: what a peer is after an Update. It is the same object if the Update is stale, and text if it is malformed. */
export function applyUpdate(
  info: NodeInfo,
  { generation, revision, state, channels = [], placementWeight }: Update,
): NodeInfo | string {
  if (generation !== info.generation || revision <= info.revision) return info;
  const known = new Set(info.channels?.map(({ name }) => name));
  if (channels.length !== known.size || !channels.every(({ name }) => known.has(name))) {
    return "an Update changes the set of channels";
  }
  const placement = info.placement && { ...info.placement, weight: placementWeight };
  const updated = { ...info, revision, state, channels, placement };
  return weightsFault(updated) ?? updated;
}

/** SE-6: the event to report, if the node is on another machine and advertises loopback. */
export function undialableEvent(
  mesh: string,
  ownMachine: string | undefined,
  info: NodeInfo,
): HostEvent | undefined {
  const { rid, endpoint = "", machine } = info;
  const address = parseEndpoint(endpoint);
  if (machine === undefined || machine === ownMachine || !address || !isLoopback(address)) return undefined;
  return { type: "peerUndialable", mesh, rid, endpoint, machine };
}
