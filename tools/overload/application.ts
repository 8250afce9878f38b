import { setTimeout as pause } from "node:timers/promises";
import { contract, defineActor, oneWay, request, serve, type MeshConfig } from "spotwire";

export const Work = contract("work", { ask: request<string, void>(), tell: oneWay<string>() });
export const Worker = contract("worker", { ask: request<string, void>() });
export const WORKERS = ["w0", "w1", "w2", "w3"];

/** The three kinds of load. The first two share one channel's handlers. */
export const KINDS = ["request", "send", "actor"] as const;
export type Kind = (typeof KINDS)[number];
export type Tally = Record<Kind, number>;

export const tally = (count: (kind: Kind) => number): Tally =>
  Object.fromEntries(KINDS.map((kind) => [kind, count(kind)])) as Tally;

/**
 * How long a handler waits, on average. It is the limits on handlers at once that bound the host, and not the
 * processor, so that the callers on the same machine can really offer ten times as much.
 */
const HANDLER_MS: Tally = { request: 4_000, send: 4_000, actor: 100 };

/** The host under load, which counts what it has handled. */
export function serverMesh(handled: Tally): MeshConfig {
  const handler = (kind: Kind) => async (): Promise<void> => {
    // Uneven, or the handlers would all end together, in waves.
    await pause(HANDLER_MS[kind] * (0.5 + Math.random()));
    handled[kind]++;
  };
  return {
    name: "world",
    role: "server",
    channels: [serve(Work, { ask: handler("request"), tell: handler("send") })],
    actors: [defineActor(Worker, { relocation: "disable", handlers: { ask: handler("actor") } })],
  };
}

export const CALLER_MESH: MeshConfig = { name: "world", role: "client", channels: [Work] };
