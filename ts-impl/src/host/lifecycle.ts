import type { HandlerScope } from "../calls/context.js";
import { MAX_DELAY_MS } from "../core/clock.js";
import type { Environment } from "../core/environment.js";
import { notRun } from "../core/errors.js";
import type { HostState } from "../core/events.js";
import type { JobQueue } from "../execution/job-queue.js";
import type { Transport } from "../transport/transport.js";
import type { ShutdownResult } from "./host.js";
import type { HostedMesh } from "./hosted-mesh.js";

/** Even past its deadline, a host gives its last replies this long to leave. */
const LAST_WORDS_MS = 250;

/** Takes a host through its states, as spec/shutdown.md lays them out. */
export class Lifecycle {
  state: HostState = "Preparing";
  private starting: Promise<void> | undefined;
  private binding: Promise<void> | undefined;
  private stopping: Promise<ShutdownResult> | undefined;

  constructor(
    private readonly env: Environment,
    private readonly transport: Transport,
    private readonly scope: HandlerScope,
    private readonly jobs: JobQueue,
    private readonly meshes: readonly HostedMesh[],
  ) {}

  /** Throws if the application may not start a call now (SD-5). */
  admit(): void {
    if (this.stopping) {
      throw notRun(
        "ShuttingDown",
        "the host is shutting down; a handler that must still call out does so through its ctx",
      );
    }
    if (!this.starting)
      throw notRun("InvalidOperation", "the host has not started; await host.start() first");
  }

  start(): Promise<void> {
    if (this.stopping) return Promise.reject(notRun("InvalidOperation", "a host runs once; create another"));
    return (this.starting ??= this.runStart());
  }

  shutdown(timeoutMs: number): Promise<ShutdownResult> {
    if (!(timeoutMs >= 0))
      return Promise.reject(notRun("InvalidOperation", `timeoutMs must be 0 or more, not ${timeoutMs}`));
    return (this.stopping ??= this.runShutdown(Math.min(timeoutMs, MAX_DELAY_MS)));
  }

  private async runStart(): Promise<void> {
    try {
      await (this.binding = this.bind());
    } catch (error) {
      await this.shutdown(0);
      throw error;
    }
    for (const { node } of this.meshes) node.intents.start();
    const tried = (): boolean =>
      this.meshes.every(({ node }) => node.intents.all.every((intent) => intent.tried));
    await this.env.progress.until(() => this.state !== "Preparing" || tried(), this.env.timeouts.handshakeMs);
    if (this.state !== "Preparing") throw notRun("ShuttingDown", "the host was shut down while it started");
    this.enter("Serving");
  }

  private async bind(): Promise<void> {
    for (const mesh of this.meshes) await mesh.listen();
  }

  private async runShutdown(timeoutMs: number): Promise<ShutdownResult> {
    const { clock, progress, timeouts } = this.env;
    const deadline = clock.now() + timeoutMs;
    this.enter("Draining");
    // A failure to bind is start's to report.
    await this.binding?.catch(() => {});

    const drained = await progress.until(() => this.idle(), timeoutMs);
    this.scope.stop();
    if (!drained) {
      for (const mesh of this.meshes) {
        mesh.failCalls("ShuttingDown", "the host ran out of time to shut down");
        mesh.refuseQueued();
      }
      // Aborted handlers, and calls still in the queue, now get to answer.
      await progress.until(() => this.jobs.bytes === 0, LAST_WORDS_MS);
    }

    const closeMs = Math.min(timeouts.handshakeMs, Math.max(deadline - clock.now(), LAST_WORDS_MS));
    await Promise.all(this.meshes.map(({ node }) => node.close(closeMs)));
    await this.transport.close();
    this.enter("Stopped");
    return { drained };
  }

  /** SD-6. */
  private idle(): boolean {
    return (
      this.jobs.bytes === 0 &&
      this.scope.outbox.tracker.active === 0 &&
      this.meshes.every(({ node }) => node.sealed)
    );
  }

  private enter(state: HostState): void {
    this.state = state;
    for (const { node } of this.meshes) node.setState(state);
    this.env.monitor.report({ type: "state", state });
  }
}
