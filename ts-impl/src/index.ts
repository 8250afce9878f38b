/**
 * The runtime: hosts, meshes, channels and contracts.
 *
 * @module spotwire
 */
export type { Client, Clients } from "./calls/clients.js";
export type { HandlerContext, Refusing } from "./calls/context.js";
export type { Handlers } from "./calls/handlers.js";
export type { InterceptedCall, Interceptor } from "./calls/interceptor.js";
export type { Metadata } from "./calls/metadata.js";
export type { RequestOptions, SendOptions } from "./calls/outbox.js";
export type { RawPayload } from "./calls/payload.js";
export { isRefusal } from "./calls/replies.js";
export type { Target } from "./calls/target.js";
export { serve, serveNode } from "./channels/service.js";
export type {
  ChannelContext,
  ChannelService,
  NodeContext,
  NodeService,
  ServeOptions,
} from "./channels/service.js";
export { bytes } from "./contract/codec.js";
export type { Codec, PayloadFormat, ReceivedBy, SentBy } from "./contract/codec.js";
export { contract, oneWay, request, typed } from "./contract/contract.js";
export type {
  Contract,
  Lifecycle,
  Method,
  Methods,
  OneWayMethod,
  RequestMethod,
} from "./contract/contract.js";
export type { CodecFor, PayloadType, SchemaResult, StandardSchema } from "./contract/schema.js";
export { ConfigError, SpotwireError } from "./core/errors.js";
export type { ConfigFault, ErrorCode, SpotwireErrorOptions } from "./core/errors.js";
export type { DropReason, HostEvent, HostState, LinkEndReason, ObjectRole } from "./core/events.js";
export type { LogFields, Logger, LogLevel } from "./core/logger.js";
export type { HostEvents } from "./core/monitor.js";
export type { Limits, Timeouts } from "./core/settings.js";
export type { HostConfig, Interceptors, MeshConfig, NetworkConfig, PeerConfig } from "./host/config.js";
export { createHost } from "./host/create-host.js";
export type { Host, Mesh, ShutdownOptions, ShutdownResult } from "./host/host.js";
export type {
  HostSnapshot,
  IntentSnapshot,
  MeshSnapshot,
  NodeSnapshot,
  PeerSnapshot,
} from "./host/snapshot.js";
export { memoryStore } from "./location/memory/memory-store.js";
export type { LocationStore } from "./location/store.js";
export { generateTrustProfile, type TrustProfile } from "./transport/trust.js";
