import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Order } from "./worker.js";

/** How far past its time an order may run before the worker counts as hung. */
const GRACE_MS = 60_000;
const STOP_MS = 2000;

/** Gives a worker an order and waits for the result. */
export type Ask = (order: Order) => Promise<unknown>;

/** The processes of one workload. When any of them ends or hangs, every order fails. */
export class Workers {
  readonly #workload: string;
  readonly #running = new Set<ChildProcess>();
  readonly #failure = new AbortController();

  /** @param interrupt - Fails every order too. */
  constructor(workload: string, interrupt: AbortSignal) {
    this.#workload = workload;
    interrupt.throwIfAborted();
    interrupt.addEventListener("abort", () => this.#failure.abort(interrupt.reason), {
      signal: this.#failure.signal,
    });
  }

  start(system: string, role: "server" | "client"): Ask {
    const { signal } = this.#failure;
    signal.throwIfAborted();
    const fail = (what: string): void =>
      this.#failure.abort(new Error(`${this.#workload}: the ${role} of ${system} ${what}`));

    // A worker leads a process group, so that the programs it starts can be ended with it. Whatever
    // it prints goes to standard error.
    const child = fork(new URL("worker.js", import.meta.url), [this.#workload, system], {
      detached: true,
      stdio: ["ignore", 2, 2, "ipc"],
    });
    if (child.pid !== undefined) this.#running.add(child);
    child.on("error", (error) => fail(`failed: ${error.message}`));
    child.once("exit", (code, killedBy) => {
      this.#running.delete(child);
      signalGroup(child, "SIGKILL");
      fail(`ended with ${killedBy ?? `code ${code}`}`);
    });

    return async (order) => {
      const limitMs = GRACE_MS + (order.step === "serve" ? 0 : order.ms);
      const timer = setTimeout(fail, limitMs, `gave no answer in ${Math.round(limitMs / 1000)} s`);
      try {
        child.send(order);
        const [answer] = (await once(child, "message", { signal })) as [{ result: unknown }];
        return answer.result;
      } catch {
        throw signal.reason;
      } finally {
        clearTimeout(timer);
      }
    };
  }

  async stop(): Promise<void> {
    this.#failure.abort();
    const exits = [...this.#running].map((child) => once(child, "exit"));
    const signalAll = (signal: NodeJS.Signals): void =>
      this.#running.forEach((child) => signalGroup(child, signal));
    signalAll("SIGTERM");
    const timer = setTimeout(signalAll, STOP_MS, "SIGKILL");
    await Promise.all(exits);
    clearTimeout(timer);
  }
}

function signalGroup(leader: ChildProcess, signal: NodeJS.Signals): void {
  try {
    process.kill(-leader.pid!, signal);
  } catch {
    // The group has no process left.
  }
}
