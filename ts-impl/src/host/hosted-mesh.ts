import type { Delivery } from "../calls/delivery.js";
import { ChannelRoute } from "../channels/channel-route.js";
import { DirectRoute } from "../channels/direct-route.js";
import { ServiceQueue } from "../channels/service-queue.js";
import type { Environment } from "../core/environment.js";
import { ConfigError, messageOf, SpotwireError, type ErrorCode } from "../core/errors.js";
import { DEFAULT_LISTEN, DEFAULT_RID_PREFIX, DEFAULT_WEIGHT } from "../core/settings.js";
import type { Executor } from "../execution/executor.js";
import { MeshNode } from "../mesh/mesh-node.js";
import { parseEndpoint } from "../transport/endpoint.js";
import { ObjectRole, Topology } from "../wire/generated/handshake.js";
import { TargetKind } from "../wire/generated/message.js";
import { isServed } from "./check-config.js";
import { checkPeer, destinationOf } from "./check-network.js";
import type { MeshConfig, PeerConfig } from "./config.js";
import { Faults } from "./faults.js";
import type { Mesh } from "./host.js";
import type { Platform } from "./platform.js";

/** One entry of `meshes`, wired up: its node, the routes out of it, and the handlers behind it. */
export class HostedMesh implements Mesh {
  readonly node: MeshNode;
  readonly direct: DirectRoute;
  readonly channels = new Map<string, ChannelRoute>();
  private readonly channelQueues = new Map<string, ServiceQueue>();
  private readonly nodeQueues = new Map<string, ServiceQueue>();

  constructor(
    env: Environment,
    platform: Platform,
    executor: Executor,
    private readonly config: MeshConfig,
    private readonly path: string,
  ) {
    const { name: mesh, trust, channels = [], nodeServices = [], peers = [] } = config;
    const rid = config.rid ?? `${config.ridPrefix ?? DEFAULT_RID_PREFIX}-${env.random.uuid()}`;
    const weights = channels
      .filter(isServed)
      .map(({ contract, weight }) => ({ name: contract.name, weight: weight ?? DEFAULT_WEIGHT }));
    this.node = new MeshNode(env, platform.transport, {
      mesh,
      trust,
      topology: Topology.Mesh,
      identity: { rid, role: ObjectRole.None, machine: platform.machine, channels: weights },
      inbox: { jobs: executor.jobs, deliver: (delivery) => this.deliver(delivery), multicast: () => false },
    });
    this.direct = new DirectRoute(this.node);

    for (const entry of channels) {
      const channel = isServed(entry) ? entry.contract.name : entry.name;
      this.channels.set(channel, new ChannelRoute(this.node, channel));
      if (isServed(entry))
        this.channelQueues.set(channel, new ServiceQueue(executor, entry, { kind: "channel", channel }));
    }
    for (const service of nodeServices) {
      const contract = service.contract.name;
      this.nodeQueues.set(
        contract,
        new ServiceQueue(executor, service, { kind: "node", mesh, rid, contract }),
      );
    }
    for (const peer of peers) this.node.intents.add(destinationOf(peer, config));
  }

  get name(): string {
    return this.node.mesh;
  }

  get rid(): string {
    return this.node.info.rid;
  }

  get endpoint(): string {
    const { endpoint } = this.node.info;
    if (endpoint !== undefined) return endpoint;
    throw new SpotwireError(
      "InvalidOperation",
      "the endpoint is known once the host has started; await host.start() first",
    );
  }

  connect(peer: string | PeerConfig): void {
    this.node.intents.add(destinationOf(this.checked(peer), this.config));
  }

  disconnect(endpoint: string): boolean {
    return this.node.intents.remove(destinationOf(this.checked(endpoint), this.config).endpoint);
  }

  async listen(): Promise<void> {
    const { listen = DEFAULT_LISTEN, advertise } = this.config;
    try {
      await this.node.listen(
        parseEndpoint(listen)!,
        advertise === undefined ? undefined : parseEndpoint(advertise),
      );
    } catch (error) {
      throw new ConfigError([
        { path: `${this.path}.listen`, message: `cannot listen on ${listen}: ${messageOf(error)}` },
      ]);
    }
  }

  serves(channel: string): boolean {
    return this.channelQueues.has(channel);
  }

  failCalls(code: ErrorCode, cause: string): void {
    for (const route of this.channels.values()) route.waiting.failAll(code, cause);
    this.direct.failCalls(code, cause);
    this.node.failCalls(code, cause);
  }

  /** SD-7: once the host has given up on its handlers, each call that gets its turn is refused. */
  refuseQueued(): void {
    for (const { gate } of [...this.channelQueues.values(), ...this.nodeQueues.values()]) gate.lift();
  }

  private checked(peer: string | PeerConfig): string | PeerConfig {
    const faults = new Faults();
    faults.checkShape("peer", peer, "peer");
    faults.throwIfAny();
    checkPeer(faults, "peer", peer, this.config);
    faults.throwIfAny();
    return peer;
  }

  /** CL-11, CH-7. */
  private deliver(delivery: Delivery): boolean {
    const { kind, target } = delivery.frame;
    if (delivery.origin.sealed) {
      delivery.refuse("ShuttingDown", `${this.rid} is shutting down`);
      return false;
    }
    const queues =
      kind === TargetKind.Channel
        ? this.channelQueues
        : kind === TargetKind.Node
          ? this.nodeQueues
          : undefined;
    const queue = queues?.get(target);
    if (queue) return queue.enqueue(delivery);
    const what =
      kind === TargetKind.Channel ? "channel" : kind === TargetKind.Node ? "node service" : "object";
    delivery.refuse("NotFound", `${this.rid} has no ${what} "${target}"`);
    return false;
  }
}
