import { countEvents } from "../telemetry/counters.js";
import { addGauges, type Reading } from "../telemetry/gauges.js";
import type { Sdk } from "../telemetry/sdk.js";
import type { Assembly } from "./assembly.js";
import type { Host } from "./host.js";
import type { CountSnapshot, ObjectsSnapshot } from "./snapshot.js";

function* objectReadings(mesh: string, { actors, spots, types }: ObjectsSnapshot): Generator<Reading> {
  const limits: [CountSnapshot, Record<string, string>][] = [
    [actors, { "spotwire.target.kind": "actor" }],
    [spots, { "spotwire.target.kind": "spot" }],
  ];
  for (const type of types) {
    const labels = { "spotwire.mesh": mesh, "spotwire.type": type.name };
    yield ["objects", type.active, { ...labels, "spotwire.state": "active" }];
    yield ["objects", type.pending, { ...labels, "spotwire.state": "pending" }];
    limits.push([type, labels]);
  }
  for (const [{ limit, active, pending }, labels] of limits) {
    if (limit === 0) continue;
    yield ["capacity.limit", limit, { "spotwire.mesh": mesh, ...labels }];
    yield ["capacity.used", active + pending, { "spotwire.mesh": mesh, ...labels }];
  }
}

function* readings(host: Host, { env, outbox }: Assembly): Generator<Reading> {
  const { state, jobQueue, leaseHeld, meshes, servers, clients, gateways } = host.snapshot();
  yield ["hosts", 1, { "spotwire.state": state }];
  yield ["queue.size", jobQueue.bytes];
  yield ["queue.limit", env.limits.jobQueueBytes];
  yield ["queue.paused", Number(jobQueue.paused)];
  yield ["calls.active", outbox.tracker.active];
  yield ["calls.backlog", outbox.tracker.waitingBytes];
  if (leaseHeld !== undefined) yield ["lease.held", Number(leaseHeld)];
  for (const { name, peers, intents, objects } of [...meshes, ...servers, ...clients]) {
    yield ["peers", peers.length, { "spotwire.mesh": name }];
    yield ["peers.missing", intents.filter(({ connected }) => !connected).length, { "spotwire.mesh": name }];
    if (objects) yield* objectReadings(name, objects);
  }
  for (const { name, sessions } of gateways) yield ["sessions", sessions, { "spotwire.gateway": name }];
}

/** Gives the SDK a host's counts, and its levels from when it serves until it has stopped. */
export function exportMetrics(sdk: Sdk, host: Host, assembly: Assembly): void {
  const { meter } = sdk;
  if (!meter) return;
  sdk.attempt(() => countEvents(sdk, meter, assembly.env.monitor));
  let remove: (() => void) | undefined;
  host.events.subscribe((event) => {
    if (event.type !== "state") return;
    if (event.state === "Stopped") remove?.();
    else remove ??= sdk.attempt(() => addGauges(meter, () => readings(host, assembly)));
  });
}
