import type { DropReason, HostState, ObjectRole } from "../core/events.js";
import type { MeshNode } from "../mesh/mesh-node.js";
import { roleOf, stateOf, weightsOf } from "../mesh/node-state.js";
import { formatEndpoint } from "../transport/endpoint.js";
import type { NodeInfo } from "../wire/generated/handshake.js";

/** What a node says of itself. */
export interface NodeSnapshot {
  readonly rid: string;
  /** Names one run of the node. It is a 64-bit number in decimal, to be compared for equality only. */
  readonly generation: string;
  /** Grows with each change of its state or weights. */
  readonly revision: number;
  readonly endpoint: string | undefined;
  readonly state: HostState;
  readonly role: ObjectRole;
  /** The channels that it serves, with their weights. */
  readonly weights: Readonly<Record<string, number>>;
}

/** A node that this one has a ready link to. */
export interface PeerSnapshot extends NodeSnapshot {
  /** `outbound` if this node dialed it. */
  readonly direction: "outbound" | "inbound";
  /** What may still be sent to it. At zero or less, calls wait. */
  readonly creditBytes: number;
  readonly waitingCalls: number;
  readonly pendingRequests: number;
}

/** An endpoint that this node keeps a link to. */
export interface IntentSnapshot {
  readonly endpoint: string;
  readonly rid: string | undefined;
  readonly connected: boolean;
  /** Why it is not connected, once a dial has failed. */
  readonly failure: string | undefined;
}

/** This host's node in one mesh. */
export interface MeshSnapshot extends NodeSnapshot {
  readonly name: string;
  readonly peers: readonly PeerSnapshot[];
  readonly intents: readonly IntentSnapshot[];
}

/** A host at one moment, as plain data that JSON can hold. */
export interface HostSnapshot {
  readonly state: HostState;
  readonly jobQueue: { readonly bytes: number; readonly paused: boolean };
  /** Messages dropped since the host was created. */
  readonly drops: Readonly<Partial<Record<DropReason, number>>>;
  readonly meshes: readonly MeshSnapshot[];
}

function nodeSnapshot(info: NodeInfo): NodeSnapshot {
  return {
    rid: info.rid,
    generation: String(info.generation),
    revision: Number(info.revision),
    endpoint: info.endpoint,
    state: stateOf(info),
    role: roleOf(info),
    weights: weightsOf(info),
  };
}

export function meshSnapshot(node: MeshNode): MeshSnapshot {
  return {
    name: node.mesh,
    ...nodeSnapshot(node.info),
    peers: [...node.connections.values()].map(({ peer, dialed }) => ({
      ...nodeSnapshot(peer.info),
      direction: dialed ? "outbound" : "inbound",
      ...peer.load,
    })),
    intents: node.intents.all.map(({ destination, memberRid, connected, failure }) => ({
      endpoint: formatEndpoint(destination.endpoint),
      rid: memberRid,
      connected,
      failure: connected ? undefined : failure?.message,
    })),
  };
}
