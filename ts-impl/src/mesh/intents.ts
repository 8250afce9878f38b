import { formatEndpoint, type Endpoint } from "../transport/endpoint.js";
import { Intent, type Destination } from "./intent.js";
import type { LinkHost } from "./link-host.js";

/** A node's intents, one for each endpoint. This is the one place that decides what replaces what (LK-4). */
export class Intents {
  private readonly byEndpoint = new Map<string, Intent>();
  private phase: "waiting" | "dialing" | "stopped" = "waiting";

  constructor(private readonly node: LinkHost) {}

  get all(): Intent[] {
    return [...this.byEndpoint.values()];
  }

  add(destination: Destination): void {
    const key = formatEndpoint(destination.endpoint);
    const known = this.byEndpoint.get(key)?.destination;
    if (known && known.rid === destination.rid && known.serverKey === destination.serverKey) return;
    this.remove(destination.endpoint);
    // Every host of a deployment can then be given the same list of peers.
    if (this.phase === "stopped" || key === this.node.info.endpoint) return;
    const intent = new Intent(this.node, destination);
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

  /** Call it once the node knows its own endpoint. */
  start(): void {
    if (this.phase !== "waiting") return;
    this.phase = "dialing";
    this.byEndpoint.delete(this.node.info.endpoint ?? "");
    for (const intent of this.all) intent.dial();
  }

  stop(): void {
    this.phase = "stopped";
    for (const intent of this.all) intent.stop();
  }
}
