import type { Call } from "../calls/call.js";
import { Caller } from "../calls/caller.js";
import { HandlerScope } from "../calls/context.js";
import { Invoker } from "../calls/invoker.js";
import { Outbox } from "../calls/outbox.js";
import type { Target } from "../calls/target.js";
import type { ChannelRoute } from "../channels/channel-route.js";
import type { Contract } from "../contract/contract.js";
import type { Environment } from "../core/environment.js";
import { ConfigError, notRun } from "../core/errors.js";
import type { HostState } from "../core/events.js";
import type { HostEvents } from "../core/monitor.js";
import { weightFault } from "../core/settings.js";
import { JobQueue } from "../execution/job-queue.js";
import { Scheduler } from "../execution/scheduler.js";
import type { HostConfig } from "./config.js";
import type { Host, Mesh, ShutdownOptions, ShutdownResult } from "./host.js";
import { HostedMesh } from "./hosted-mesh.js";
import { Lifecycle } from "./lifecycle.js";
import type { Platform } from "./platform.js";
import { meshSnapshot, type HostSnapshot } from "./snapshot.js";

/** Wires a host's parts together, and is what its user holds. */
export class HostRuntime extends Caller implements Host {
  readonly #env: Environment;
  readonly #jobs: JobQueue;
  readonly #lifecycle: Lifecycle;
  readonly #meshes = new Map<string, HostedMesh>();
  readonly #channels = new Map<string, ChannelRoute>();

  constructor(config: HostConfig, env: Environment, platform: Platform) {
    const { interceptors: { outgoing = [], incoming = [] } = {}, propagateMetadata = [] } = config;
    const outbox = new Outbox(env, (target, call) => this.#route(target, call), [...outgoing]);
    super(outbox);
    this.#env = env;
    const scope = new HandlerScope(env, outbox, [...propagateMetadata]);
    const jobs = (this.#jobs = new JobQueue(env));
    const executor = {
      scheduler: new Scheduler(env.clock),
      jobs,
      invoker: new Invoker(scope, [...incoming]),
    };
    for (const [index, meshConfig] of config.meshes.entries()) {
      const mesh = new HostedMesh(env, platform, executor, meshConfig, `meshes[${index}]`);
      this.#meshes.set(mesh.name, mesh);
      for (const [name, route] of mesh.channels) this.#channels.set(name, route);
    }
    this.#lifecycle = new Lifecycle(env, platform.transport, scope, jobs, [...this.#meshes.values()]);
  }

  get state(): HostState {
    return this.#lifecycle.state;
  }

  get events(): HostEvents {
    return this.#env.monitor;
  }

  start(): Promise<void> {
    return this.#lifecycle.start();
  }

  shutdown(options: ShutdownOptions = {}): Promise<ShutdownResult> {
    return this.#lifecycle.shutdown(options.timeoutMs ?? this.#env.timeouts.drainMs);
  }

  mesh(name: string): Mesh {
    const mesh = this.#meshes.get(name);
    if (!mesh) throw this.#noSuchMesh(name);
    return mesh;
  }

  setWeight(channel: Contract | string, weight: number): void {
    const name = typeof channel === "string" ? channel : channel.name;
    const mesh = [...this.#meshes.values()].find((each) => each.serves(name));
    if (!mesh) throw new ConfigError([{ path: "channel", message: `this host does not serve "${name}"` }]);
    const message = weightFault(weight);
    if (message) throw new ConfigError([{ path: "weight", message }]);
    mesh.node.setWeight(name, weight);
  }

  snapshot(): HostSnapshot {
    return {
      state: this.state,
      jobQueue: { bytes: this.#jobs.bytes, paused: this.#jobs.paused },
      drops: { ...this.#env.monitor.drops },
      meshes: [...this.#meshes.values()].map(({ node }) => meshSnapshot(node)),
    };
  }

  admit(): void {
    this.#lifecycle.admit();
  }

  inherited(): undefined {}

  #route(target: Target, call: Call): void {
    switch (target.kind) {
      case "channel": {
        const route = this.#channels.get(target.channel);
        if (route) return route.submit(call);
        const advice = "add its contract to `channels` of the mesh that carries it";
        return call.fail(
          notRun("NotConfigured", `this host does not use the channel "${target.channel}"; ${advice}`),
        );
      }
      case "node": {
        const mesh = this.#meshes.get(target.mesh);
        return mesh ? mesh.direct.submit(target.rid, call) : call.fail(this.#noSuchMesh(target.mesh));
      }
    }
  }

  #noSuchMesh(name: string): Error {
    return notRun(
      "NotConfigured",
      `this host is not in a mesh "${name}"; it is in: ${[...this.#meshes.keys()].join(", ")}`,
    );
  }
}
