// The host under load, or one of its callers. All settings are the defaults, but for the level of the log.
import { setTimeout as pause } from "node:timers/promises";
import { createHost, SpotwireError, type Host } from "spotwire";
import { redisStore } from "spotwire/redis";
import { answerParent } from "../chaos/child.js";
import {
  CALLER_MESH,
  KINDS,
  serverMesh,
  tally,
  Work,
  Worker,
  WORKERS,
  type Kind,
  type Tally,
} from "./application.js";

/** One process at one moment. The counts are since it started. */
export interface Reading {
  /** By its own clock. */
  readonly atMs: number;
  readonly offered: Tally;
  /** Requests that got their result, and sends that left. */
  readonly succeeded: Tally;
  readonly handled: Tally;
  /** By error code. */
  readonly failed: Readonly<Record<string, number>>;
  readonly lapses: number;
  readonly queuedBytes: number;
  readonly cpuMs: number;
  /** The heap and buffers, after a full collection. */
  readonly liveBytes: number;
  readonly residentBytes: number;
}

const TICK_MS = 10;
/** A caller that was kept from the processor makes up for this much at most. The rest shows as load that it did not offer. */
const CATCH_UP_MS = 1_000;

const [offered, succeeded, handled] = [tally(() => 0), tally(() => 0), tally(() => 0)];
const failed: Record<string, number> = {};
let host: Host;
let payload: string;
let lapses = 0;
/** Ends the load that is under way. */
let load = { on: false };

async function call(kind: Kind): Promise<void> {
  const number = offered[kind]++;
  try {
    if (kind === "actor") await host.actor(Worker, WORKERS[number % WORKERS.length]!).ask(payload);
    else await host.channel(Work)[kind === "send" ? "tell" : "ask"](payload);
    succeeded[kind]++;
  } catch (error) {
    if (!(error instanceof SpotwireError)) throw error;
    const cause = `${error.code}${error.notRun ? ", not run" : ""}`;
    failed[cause] = (failed[cause] ?? 0) + 1;
  }
}

const api = {
  async start(role: "server" | "caller", url: string, bytes: number): Promise<void> {
    payload = "x".repeat(bytes);
    const mesh = role === "server" ? serverMesh(handled) : CALLER_MESH;
    host = createHost({ store: redisStore(url), meshes: [mesh], logLevel: "error" });
    host.events.subscribe((event) => event.type === "lease" && !event.held && lapses++);
    await host.start();
    if (role === "server") await Promise.all(WORKERS.map((id) => host.actors.getOrCreate(Worker, id)));
  },

  /** A closed loop: so many calls of each kind in flight, and the next when one ends. */
  keepBusy(inFlight: Tally): void {
    const mine = (load = { on: true });
    const loop = async (kind: Kind): Promise<void> => {
      while (mine.on) await call(kind);
    };
    for (const kind of KINDS) for (let count = 0; count < inFlight[kind]; count++) void loop(kind);
  },

  /** An open loop: so many calls of each kind a second, whatever becomes of them. */
  offer(rates: Tally): void {
    const mine = (load = { on: true });
    const owed = tally(() => 0);
    const loop = async (): Promise<void> => {
      for (let last = performance.now(); mine.on; await pause(TICK_MS)) {
        const now = performance.now();
        for (const kind of KINDS) owed[kind] += (rates[kind] * Math.min(now - last, CATCH_UP_MS)) / 1000;
        last = now;
        // Mixed, so that no kind is always first in line for credit.
        for (let kinds; (kinds = KINDS.filter((kind) => owed[kind] >= 1)).length > 0;) {
          const kind = kinds[Math.floor(Math.random() * kinds.length)]!;
          owed[kind]--;
          void call(kind);
        }
      }
    };
    void loop();
  },

  rest(): void {
    load.on = false;
  },

  queuedBytes: (): number => host.snapshot().jobQueue.bytes,

  read(): Reading {
    const atMs = performance.now();
    gc!();
    const { heapUsed, external, rss } = process.memoryUsage();
    const { user, system } = process.cpuUsage();
    return {
      ...{ atMs, offered, succeeded, handled, failed, lapses },
      queuedBytes: api.queuedBytes(),
      cpuMs: (user + system) / 1000,
      liveBytes: heapUsed + external,
      residentBytes: rss,
    };
  },
};

export type LoadProcess = typeof api;
answerParent(api);
