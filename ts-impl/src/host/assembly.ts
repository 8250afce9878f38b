import type { Call } from "../calls/call.js";
import { HandlerScope } from "../calls/context.js";
import { Invoker } from "../calls/invoker.js";
import type { Managers } from "../calls/managers.js";
import { Outbox, type Router, type Sender } from "../calls/outbox.js";
import type { Target } from "../calls/target.js";
import type { ChannelRoute } from "../channels/channel-route.js";
import type { Environment } from "../core/environment.js";
import { notRun, type SpotwireError } from "../core/errors.js";
import type { Executor } from "../execution/executor.js";
import { JobQueue } from "../execution/job-queue.js";
import { Scheduler } from "../execution/scheduler.js";
import { Location } from "../location/location.js";
import { Follower } from "../objects/follower.js";
import { Holdings } from "../objects/holdings.js";
import { Actors, Spots } from "../objects/manager.js";
import { ObjectRouter } from "../objects/object-router.js";
import type { ObjectMesh } from "../objects/placement.js";
import { Residents } from "../objects/residents.js";
import { ActorSessions } from "../sessions/actor-sessions.js";
import { Persistence } from "../sessions/operations.js";
import { Switchboard } from "../sessions/switchboard.js";
import { ClientPart, ServerPart } from "./client-server-parts.js";
import type { HostConfig } from "./config.js";
import { PublisherPart, SubscriberPart } from "./fanout-parts.js";
import { GatewayPart } from "./gateway-part.js";
import { MeshPart } from "./mesh-part.js";
import type { Part, Wiring } from "./part.js";
import type { Platform } from "./platform.js";

/** A host's parts, wired together, and the index by which each call finds its way out. */
export class Assembly implements Wiring, Router {
  readonly outbox: Outbox;
  readonly executor: Executor;
  readonly location: Location | undefined;
  /** These three are there if some mesh has an object role. */
  readonly objects: ObjectRouter | undefined;
  readonly follower: Follower | undefined;
  readonly holdings: Holdings | undefined;
  readonly switchboard: Switchboard;
  readonly gateways: readonly GatewayPart[];
  readonly meshes: readonly MeshPart[];
  readonly servers: readonly ServerPart[];
  readonly clients: readonly ClientPart[];
  readonly publishers: readonly PublisherPart[];
  readonly subscribers: readonly SubscriberPart[];
  private readonly channels: ReadonlyMap<string, ChannelRoute>;

  constructor(
    config: HostConfig,
    readonly env: Environment,
    readonly platform: Platform,
  ) {
    const { store, meshes = [], servers = [], clients = [], publishers = [], subscribers = [] } = config;
    const { interceptors: { outgoing = [], incoming = [] } = {}, propagateMetadata = [] } = config;
    this.outbox = new Outbox(env, this, [...outgoing]);
    const invoker = new Invoker(new HandlerScope(env, this.outbox, [...propagateMetadata]), [...incoming]);
    const executor = (this.executor = {
      scheduler: new Scheduler(env.clock),
      jobs: new JobQueue(env),
      invoker,
    });
    const location = (this.location = store && new Location(env, store));

    const persistence = new Persistence(invoker.scope);
    const objectMeshes = new Map<string, ObjectMesh>();
    const hasRole = (index: number): boolean => (meshes[index]?.role ?? "none") !== "none";
    if (location && meshes.some((_, index) => hasRole(index))) {
      const residents = new Residents(env, executor.scheduler);
      const sessions = new ActorSessions(persistence, residents, objectMeshes);
      const host = { env, executor, location, residents, sessions };
      this.objects = new ObjectRouter(host, this.outbox, objectMeshes);
      this.follower = new Follower(new ObjectRouter(host, this.outbox, objectMeshes));
      this.holdings = new Holdings(host);
    }
    this.meshes = meshes.map(
      (mesh, index) => new MeshPart(this, `meshes[${index}]`, mesh, this.objects, this.follower),
    );
    for (const [index, mesh] of this.meshes.entries()) if (hasRole(index)) objectMeshes.set(mesh.name, mesh);
    this.switchboard = new Switchboard(persistence, objectMeshes);
    this.gateways = (config.gateways ?? []).map(
      (gateway, index) => new GatewayPart(this, `gateways[${index}]`, gateway),
    );
    this.servers = servers.map((server, index) => new ServerPart(this, `servers[${index}]`, server));
    this.clients = clients.map((client, index) => new ClientPart(this, `clients[${index}]`, client));
    this.publishers = publishers.map(
      (publisher, index) => new PublisherPart(this, `publishers[${index}]`, publisher),
    );
    this.subscribers = subscribers.map((subscriber) => new SubscriberPart(this, subscriber));
    this.channels = new Map([...this.meshes, ...this.clients].flatMap(({ routes }) => [...routes]));
  }

  get parts(): Part[] {
    return [
      ...this.meshes,
      ...this.servers,
      ...this.clients,
      ...this.publishers,
      ...this.subscribers,
      ...this.gateways,
    ];
  }

  mesh(name: string): MeshPart {
    const mesh = this.meshes.find((each) => each.name === name);
    if (mesh) return mesh;
    throw notRun(
      "NotConfigured",
      `this host is not in a mesh "${name}"; it is in: ${this.meshes.map((each) => each.name).join(", ")}`,
    );
  }

  route(target: Target, call: Call): void {
    try {
      this.submit(target, call);
    } catch (error) {
      call.fail(error);
    }
  }

  managers(sender: Sender): Managers {
    const router = this.objectRouter();
    return { spots: new Spots(router, sender), actors: new Actors(router, sender) };
  }

  private submit(target: Target, call: Call): void {
    switch (target.kind) {
      case "channel": {
        const route = this.channels.get(target.channel);
        if (!route)
          throw unused(target.channel, "to `channels` of the mesh that carries it, or to `clients`");
        return route.submit(call);
      }
      case "node":
        return this.mesh(target.mesh).direct.submit(target.rid, call);
      case "spot":
      case "actor":
        return this.objectRouter().submit(target, call);
      case "session":
        throw notRun("InvalidOperation", "a client is reached through `ctx.session` or `ctx.broadcast`");
      case "multicast": {
        const mesh = this.meshes.find(({ routes }) => routes.has(target.channel));
        if (!mesh) throw unused(target.channel, "to `channels` of the mesh that carries it");
        return mesh.multicaster.submit(target.topic, call);
      }
      case "fanout": {
        const part = this.publishers.find(({ channel }) => channel === target.channel);
        if (!part) throw unused(target.channel, "to `publishers`");
        return part.publisher.submit(target.topic, call);
      }
    }
  }

  private objectRouter(): ObjectRouter {
    if (this.objects) return this.objects;
    throw notRun(
      "NotConfigured",
      'Spots and Actors need a `store`, and a mesh whose role is "client" or "server"',
    );
  }
}

function unused(channel: string, where: string): SpotwireError {
  return notRun(
    "NotConfigured",
    `this host does not use the channel "${channel}"; add its contract ${where}`,
  );
}
