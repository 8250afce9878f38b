import { inspect } from "node:util";
import { contract, type HostConfig, type MeshConfig, type PeerConfig } from "../../../ts-impl/src/index.js";
import type { Services } from "./services.js";

export interface Intent {
  endpoint: string;
  expected_rid?: string;
  server_key?: string;
}

interface Mesh extends Pick<MeshConfig, "name" | "rid" | "listen" | "advertise" | "insecure"> {
  rid_prefix?: string;
  serve: Record<string, number>;
  call: string[];
  contracts: string[];
  connect: Intent[];
  trust?: { name: string; keys: { public_key: string; secret_key: string }; allow: string[] };
}

export interface Start {
  meshes: Mesh[];
  settings: Partial<Record<string, number>>;
  forward_metadata?: string[];
}

export function peerConfig({ endpoint, expected_rid, server_key }: Intent): PeerConfig {
  return { endpoint, rid: expected_rid, publicKey: server_key };
}

function meshConfig(mesh: Mesh, services: Services): MeshConfig {
  const { rid_prefix, serve, call, contracts, connect, trust, ...same } = mesh;
  return {
    ...same,
    ridPrefix: rid_prefix,
    trust: trust && {
      name: trust.name,
      publicKey: trust.keys.public_key,
      secretKey: trust.keys.secret_key,
      allow: trust.allow,
    },
    peers: connect.map(peerConfig),
    channels: [
      ...Object.entries(serve).map(([name, weight]) => services.channel(name, weight)),
      ...call.map((name) => contract(name, {})),
    ],
    nodeServices: contracts.map((name) => services.node(name)),
  };
}

export function hostConfig(
  { meshes, settings, forward_metadata }: Start,
  services: Services,
  log: (text: string) => void,
): HostConfig {
  const write = (fields: object, message: string): void =>
    log(`${message} ${inspect(fields, { breakLength: Infinity })}`);
  return {
    meshes: meshes.map((mesh) => meshConfig(mesh, services)),
    logger: { debug() {}, info() {}, warn: write, error: write },
    propagateMetadata: forward_metadata,
    timeouts: {
      sendMs: settings.send_timeout_ms,
      requestMs: settings.request_timeout_ms,
      handshakeMs: settings.handshake_timeout_ms,
      pingMs: settings.ping_interval_ms,
      deadMs: settings.dead_interval_ms,
      redialMinMs: settings.redial_min_ms,
      redialMaxMs: settings.redial_max_ms,
      drainMs: settings.drain_timeout_ms,
    },
    limits: {
      messageBytes: settings.message_bytes,
      metadataBytes: settings.metadata_bytes,
      windowBytes: settings.window_bytes,
      jobQueueBytes: settings.job_queue_bytes,
      waitingBytes: settings.waiting_bytes,
      unreadBytes: settings.unread_reply_bytes,
      handlersInFlight: settings.handlers_in_flight,
    },
  };
}
