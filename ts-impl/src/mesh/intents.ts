import { formatEndpoint, type Endpoint } from "../transport/endpoint.js";

/** Whom to stay connected to. */
export interface Destination {
  readonly endpoint: Endpoint;
  /** The only node to accept there. */
  readonly rid: string | undefined;
  /** The public keys of which that node has one. Empty without a trust profile. */
  readonly serverKeys: readonly string[];
}

/** What keeps one connection up: a link to a node, or a subscription to a publisher. */
export interface Dialer {
  readonly destination: Destination;
  readonly connected: boolean;
  /** SD-1: its first dial has succeeded or failed. */
  readonly tried: boolean;
  /** Why it is not connected. */
  readonly failure: { readonly message: string } | undefined;
  dial(): void;
  /** It dials no more, but keeps a connection that is ready. */
  stop(): void;
  /** LK-4: final. A new wish for this endpoint is a new dialer. */
  remove(): void;
}

/** The intents of one node or subscriber, one for each endpoint. This is the one place that decides what replaces what (LK-4). */
export class Intents<D extends Dialer = Dialer> {
  private readonly byEndpoint = new Map<string, D>();
  private phase: "waiting" | "dialing" | "stopped" = "waiting";
  private ownEndpoint: string | undefined;

  constructor(private readonly create: (destination: Destination) => D) {}

  get all(): D[] {
    return [...this.byEndpoint.values()];
  }

  add(destination: Destination): void {
    const key = formatEndpoint(destination.endpoint);
    const known = this.byEndpoint.get(key)?.destination;
    if (
      known &&
      known.rid === destination.rid &&
      known.serverKeys.join(" ") === destination.serverKeys.join(" ")
    )
      return;
    this.remove(destination.endpoint);
    // Every host of a deployment can then be given the same list of peers.
    if (this.phase === "stopped" || key === this.ownEndpoint) return;
    const intent = this.create(destination);
    this.byEndpoint.set(key, intent);
    if (this.phase === "dialing") intent.dial();
  }

  /** False if there was no such intent. */
  remove(endpoint: Endpoint): boolean {
    const key = formatEndpoint(endpoint);
    const intent = this.byEndpoint.get(key);
    this.byEndpoint.delete(key);
    intent?.remove();
    return intent !== undefined;
  }

  start(ownEndpoint?: string): void {
    if (this.phase !== "waiting") return;
    this.phase = "dialing";
    this.ownEndpoint = ownEndpoint;
    this.byEndpoint.delete(ownEndpoint ?? "");
    for (const intent of this.all) intent.dial();
  }

  stop(): void {
    this.phase = "stopped";
    for (const intent of this.all) intent.stop();
  }
}
