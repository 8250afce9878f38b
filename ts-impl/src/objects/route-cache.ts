import type { Timer } from "../core/clock.js";
import type { Environment } from "../core/environment.js";
import type { ObjectKey } from "../location/store.js";
import type { Peer } from "../mesh/peer.js";

interface Route {
  readonly peer: Peer;
  readonly expiresAt: number;
}

/** OB-11: which peer had each id when it was last looked up. */
export class RouteCache {
  /** Each in the order in which its routes expire. */
  private readonly routes = { spot: new Map<string, Route>(), actor: new Map<string, Route>() };
  private timer: Timer | undefined;

  constructor(private readonly env: Environment) {}

  get({ kind, id }: ObjectKey): Peer | undefined {
    const route = this.routes[kind].get(id);
    return route && !route.peer.gone && this.env.clock.now() < route.expiresAt ? route.peer : undefined;
  }

  set({ kind, id }: ObjectKey, peer: Peer): void {
    const { clock, timeouts } = this.env;
    this.routes[kind].delete(id);
    // Whole milliseconds stay small integers, which take no heap of their own.
    this.routes[kind].set(id, { peer, expiresAt: Math.ceil(clock.now()) + timeouts.routeCacheMs });
    this.timer ??= clock.setTimeout(this.sweep, timeouts.routeCacheMs);
  }

  /** Only if it still leads to that peer, since a newer route may have been learned meanwhile. */
  evict({ kind, id }: ObjectKey, peer: Peer): void {
    if (this.routes[kind].get(id)?.peer === peer) this.routes[kind].delete(id);
  }

  clear(): void {
    this.env.clock.clearTimeout(this.timer);
    for (const routes of Object.values(this.routes)) routes.clear();
  }

  private readonly sweep = (): void => {
    const { clock, timeouts } = this.env;
    const now = clock.now();
    for (const routes of Object.values(this.routes)) {
      for (const [id, { expiresAt }] of routes) {
        if (expiresAt > now) break;
        routes.delete(id);
      }
    }
    const empty = this.routes.spot.size + this.routes.actor.size === 0;
    this.timer = empty ? undefined : clock.setTimeout(this.sweep, timeouts.routeCacheMs);
  };
}
