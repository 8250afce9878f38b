import type { HandlerScope } from "../calls/context.js";
import type { BoundMethods } from "../calls/handlers.js";
import type { Environment } from "../core/environment.js";
import type { SessionLimits } from "../core/settings.js";
import type { Executor } from "../execution/executor.js";
import type { ClientConnection, ClientHandler, Visitor } from "./connection.js";
import { bindSessionHandlers } from "./packet-turn.js";
import type { SessionService } from "./service.js";
import { GatewaySession } from "./session.js";
import type { Switchboard } from "./switchboard.js";

/** Connections that have been turned away get this many places in which to hear why. */
const TURNED_AWAY = 128;

/** The sessions of one service. It is given connections, and does not know what carries them. */
export class Gateway {
  readonly name: string;
  readonly env: Environment;
  readonly scope: HandlerScope;
  readonly methods: BoundMethods;
  /** Until the host has its links, a login would fail for want of them, so it waits. */
  serving = false;
  draining = false;
  /** Those that are yet to be authenticated, oldest first. */
  readonly strangers = new Set<GatewaySession>();
  private readonly sessions = new Set<GatewaySession>();
  private readonly turnedAway = new Set<GatewaySession>();

  constructor(
    readonly executor: Executor,
    readonly switchboard: Switchboard,
    readonly service: SessionService,
    readonly limits: Readonly<SessionLimits>,
    readonly metadataKeys: readonly string[],
  ) {
    this.name = service.contract.name;
    this.scope = executor.invoker.scope;
    this.env = this.scope.env;
    this.methods = bindSessionHandlers(service);
  }

  get load(): { connections: number; sessions: number; unsentBytes: number } {
    const open = [...this.sessions].filter(({ phase, ended }) => phase === "open" && !ended);
    const unsentBytes = open.reduce((sum, { outlet }) => sum + outlet.unsentBytes, 0);
    return { connections: this.sessions.size, sessions: open.length, unsentBytes };
  }

  get empty(): boolean {
    return this.sessions.size === 0;
  }

  /** SS-13: connections that never log in cannot keep out one that does, since the oldest of them makes room. */
  accept(visitor: Visitor, connect: (handler: ClientHandler) => ClientConnection): void {
    const session = new GatewaySession(this, visitor, connect);
    this.sessions.add(session);
    this.strangers.add(session);
    if (this.draining) session.end("shuttingDown", "");
    if (this.sessions.size <= this.limits.connections) return;
    const [oldest = session] = this.strangers;
    this.sessions.delete(oldest);
    this.turnedAway.add(oldest);
    oldest.end("full", `limits.connections allows ${this.limits.connections}`);
    if (this.turnedAway.size <= TURNED_AWAY) return;
    const [first] = this.turnedAway;
    this.turnedAway.delete(first!);
    first!.cut();
  }

  remove(session: GatewaySession): void {
    this.sessions.delete(session);
    this.turnedAway.delete(session);
    this.env.progress.notify();
  }

  /** SS-29: takes no more calls, and closes each session once it has answered those that it took. */
  drain(): void {
    this.draining = true;
    for (const session of this.sessions) session.settle();
  }

  /** Waits for nothing more. */
  abandon(): void {
    for (const session of [...this.sessions, ...this.turnedAway]) session.abandon();
  }
}
