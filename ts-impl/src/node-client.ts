/**
 * What `spotwire/client` is under Node: the same client, which there speaks TCP too and can be given TLS options.
 *
 * @module spotwire/client (Node)
 */
import type { ConnectionOptions } from "node:tls";
import type { Events } from "./calls/clients.js";
import type { ClientOptions, SessionClient } from "./client/options.js";
import { ClientRuntime } from "./client/session-client.js";
import type { Methods } from "./contract/contract.js";
import { dialFromNode, SCHEMES } from "./sessions/sockets/dial.js";

export * from "./client/index.js";

export interface NodeClientOptions<M extends Methods, P extends Events> extends ClientOptions<M, P> {
  /** For `wss://` and `tls://`, such as a `ca` to trust. */
  readonly tls?: ConnectionOptions | undefined;
}

/** Starts to connect, and keeps a session open until it is closed. Calls may be made at once. */
export function connect<M extends Methods, P extends Events = Record<never, never>>(
  options: NodeClientOptions<M, P>,
): SessionClient<M> {
  return new ClientRuntime(options, dialFromNode(options.tls), Object.keys(SCHEMES));
}
