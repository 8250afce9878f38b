import type { HostState } from "../core/events.js";
import { countEvents } from "../telemetry/counters.js";
import { addGauges, type Reading } from "../telemetry/gauges.js";
import { Observer } from "../telemetry/observer.js";
import { Sdk } from "../telemetry/sdk.js";
import type { Assembly } from "./assembly.js";
import { snapshotOf, type CountSnapshot, type ObjectsSnapshot } from "./snapshot.js";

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

function* readings(host: Assembly, state: HostState): Generator<Reading> {
  const { env, outbox } = host;
  const { jobQueue, leaseHeld, meshes, servers, clients, gateways } = snapshotOf(host, state);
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

/** Connects a host that is starting to the process's OpenTelemetry SDK, if there is one. */
export function instrument(host: Assembly, state: () => HostState): void {
  const { env } = host;
  const sdk = new Sdk(env.monitor.log);
  const { tracer, meter } = sdk;
  if (tracer ?? meter) env.telemetry = new Observer(sdk, env.clock);
  if (!meter) return;
  sdk.attempt(() => countEvents(sdk, meter, env.monitor));
  const remove = sdk.attempt(() => addGauges(meter, () => readings(host, state())));
  env.monitor.subscribe((event) => event.type === "state" && event.state === "Stopped" && remove?.());
}
