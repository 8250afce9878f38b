import type { HostState as StateName, ObjectRole as RoleName } from "../core/events.js";
import { nameFault } from "../core/names.js";
import { weightFault } from "../core/settings.js";
import { nameOf } from "../wire/enums.js";
import {
  HostState,
  ObjectRole,
  type ChannelWeight,
  type NodeInfo,
  type Update,
} from "../wire/generated/handshake.js";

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

/** HS-3: what is wrong with a list of channels, if anything. */
export function channelsFault(channels: readonly ChannelWeight[] = []): string | undefined {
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
  { generation, revision, state, channels = [] }: Update,
): NodeInfo | string {
  if (generation !== info.generation || revision <= info.revision) return info;
  const known = new Set(info.channels?.map(({ name }) => name));
  if (channels.length !== known.size || !channels.every(({ name }) => known.has(name))) {
    return "an Update changes the set of channels";
  }
  return channelsFault(channels) ?? { ...info, revision, state, channels };
}
