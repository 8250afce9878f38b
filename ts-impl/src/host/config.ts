import type { Interceptor } from "../calls/interceptor.js";
import type { ChannelService, NodeService } from "../channels/service.js";
import type { Contract } from "../contract/contract.js";
import type { Logger, LogLevel } from "../core/logger.js";
import type { Limits, Timeouts } from "../core/settings.js";
import type { TrustProfile } from "../transport/trust.js";

/** A node to keep a link to. It is enough that one of two nodes lists the other. */
export interface PeerConfig {
  /** `tcp://host:port`. */
  readonly endpoint: string;
  /** Refuse any other node there. Calls to this RID then wait for the link, where they would be `NotFound`. */
  readonly rid?: string | undefined;
  /** That node's public key, if it is not the one in this node's own trust profile. */
  readonly publicKey?: string | undefined;
}

/** Where a socket listens, and who may use it. */
export interface NetworkConfig {
  /** `tcp://host:port`. The default is any free port on loopback. */
  readonly listen?: string | undefined;
  /** The address that others dial, if it is not `listen`. With no port, it takes the one that was bound. */
  readonly advertise?: string | undefined;
  /** Encrypts connections and limits who may make them. Any address but loopback needs it, or `insecure`. */
  readonly trust?: TrustProfile | undefined;
  /** Allows addresses beyond loopback with no encryption, and with anyone who can reach the port let in. */
  readonly insecure?: boolean | undefined;
}

/** This host's node in one mesh. */
export interface MeshConfig extends NetworkConfig {
  readonly name: string;
  /** A fixed name for the node. By default each run gets a new one: `ridPrefix`, a hyphen and a UUID. */
  readonly rid?: string | undefined;
  /** 1 to 64 letters, digits, dots, hyphens and underscores. The default is `node`. */
  readonly ridPrefix?: string | undefined;
  readonly peers?: readonly (string | PeerConfig)[] | undefined;
  /** Each channel that this host uses in this mesh: `serve(...)` to serve and call it, or its contract only to call it. */
  readonly channels?: readonly (ChannelService | Contract)[] | undefined;
  /** What this node answers when it is called by its RID. */
  readonly nodeServices?: readonly NodeService[] | undefined;
}

/** Interceptors, each list with the outermost first. */
export interface Interceptors {
  /** Around each call that this host makes. */
  readonly outgoing?: readonly Interceptor[] | undefined;
  /** Around each handler that this host runs. */
  readonly incoming?: readonly Interceptor[] | undefined;
}

/** What {@link createHost} takes. */
export interface HostConfig {
  readonly meshes: readonly MeshConfig[];
  /** The default is pino, writing JSON lines to standard error. */
  readonly logger?: Logger | undefined;
  /** For the default logger. The default is `info`. */
  readonly logLevel?: LogLevel | "silent" | undefined;
  readonly interceptors?: Interceptors | undefined;
  /** Metadata keys that a handler's own calls inherit from the call that it handles. */
  readonly propagateMetadata?: readonly string[] | undefined;
  readonly timeouts?: Partial<Timeouts> | undefined;
  readonly limits?: Partial<Limits> | undefined;
}
