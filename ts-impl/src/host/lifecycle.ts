import { MAX_DELAY_MS } from "../core/clock.js";
import { notRun } from "../core/errors.js";
import type { HostState } from "../core/events.js";
import type { Assembly } from "./assembly.js";
import type { ShutdownResult } from "./host.js";

/** Even past its deadline, a host gives its last replies this long to leave. */
const LAST_WORDS_MS = 250;
/** How long a starting host waits to be dialed. A node that crashed is in the store for a while, and never will. */
const DIALED_WITHIN_MS = 1_000;

/** Takes a host through its states, as spec/shutdown.md lays them out. */
export class Lifecycle {
  state: HostState = "Preparing";
  private starting: Promise<void> | undefined;
  private binding: Promise<void> | undefined;
  private stopping: Promise<ShutdownResult> | undefined;

  constructor(private readonly host: Assembly) {}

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
    return (this.starting ??= this.runStart().catch(async (error: unknown) => {
      await this.shutdown(this.host.env.timeouts.sendMs);
      throw error;
    }));
  }

  shutdown(timeoutMs: number): Promise<ShutdownResult> {
    if (!(timeoutMs >= 0))
      return Promise.reject(notRun("InvalidOperation", `timeoutMs must be 0 or more, not ${timeoutMs}`));
    return (this.stopping ??= this.runShutdown(Math.min(timeoutMs, MAX_DELAY_MS)));
  }

  /** SD-1, DS-4. */
  private async runStart(): Promise<void> {
    const { env, location, parts } = this.host;
    const step = async (work: Promise<unknown> | undefined): Promise<void> => {
      await work;
      if (this.state !== "Preparing") throw notRun("ShuttingDown", "the host was shut down while it started");
    };
    const until = (condition: () => boolean, ms: number): Promise<void> =>
      step(env.progress.until(() => this.state !== "Preparing" || condition(), ms));

    await step(location?.lease.start());
    for (const part of parts) await step(part.prepare?.());
    for (const part of parts) await step((this.binding = part.listen?.()));
    for (const part of parts) await step(part.announce?.());
    await step(location?.registry.start());
    for (const part of parts) part.dial?.();
    await until(() => parts.every(({ dialed }) => dialed !== false), DIALED_WITHIN_MS);
    await until(() => parts.every(({ tried }) => tried !== false), env.timeouts.handshakeMs);
    this.enter("Serving");
  }

  private async runShutdown(timeoutMs: number): Promise<ShutdownResult> {
    const { env, executor, objects, holdings, location, parts, platform } = this.host;
    const { clock, progress, timeouts } = env;
    const deadline = clock.now() + timeoutMs;
    const inTime = (condition: () => boolean): Promise<boolean> =>
      progress.until(condition, Math.max(0, deadline - clock.now()));
    this.enter("Draining");
    holdings?.suspendTimers();
    // A failure to bind is start's to report.
    await this.binding?.catch(() => {});

    let drained = await inTime(() => this.idle());
    if (drained && holdings) {
      let ended = false;
      void holdings.endAll().then(() => {
        ended = true;
        progress.notify();
      });
      drained = await inTime(() => ended && this.idle());
    }
    executor.invoker.scope.stop();
    holdings?.abandonAll();
    if (!drained) {
      const cause = "the host ran out of time to shut down";
      objects?.failCalls("ShuttingDown", cause);
      for (const part of parts) part.giveUp?.(cause);
      // Aborted handlers, and calls still in the queue, now get to answer.
      await progress.until(() => executor.jobs.bytes === 0, LAST_WORDS_MS);
    }

    const closeMs = Math.min(timeouts.handshakeMs, Math.max(deadline - clock.now(), LAST_WORDS_MS));
    await Promise.all([location?.close(), ...parts.map(async (part) => part.close(closeMs))]);
    objects?.cache.clear();
    await platform.transport.close();
    this.enter("Stopped");
    return { drained };
  }

  /** SD-6. */
  private idle(): boolean {
    const { executor, outbox, objects, parts } = this.host;
    const working = executor.jobs.bytes > 0 || outbox.tracker.active > 0 || objects?.host.residents.changing;
    return !working && parts.every(({ sealed }) => sealed !== false);
  }

  private enter(state: HostState): void {
    this.state = state;
    for (const part of this.host.parts) part.setState(state);
    this.host.env.monitor.report({ type: "state", state });
    this.host.env.progress.notify();
  }
}
