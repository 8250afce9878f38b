import { setImmediate } from "node:timers/promises";
import { manifest } from "../../../tools/package-root.js";
import { DecodeError, Writer } from "../../../ts-impl/src/codec/index.js";
import { createHost, SpotwireError, type Host } from "../../../ts-impl/src/index.js";
import { readBatch } from "../../../ts-impl/src/wire/batch.js";
import { Frame } from "../../../ts-impl/src/wire/generated/frame.js";
import { frameFromJson, frameToJson, type FrameJson } from "../../frame-json.js";
import { makeCall, type Call } from "./call.js";
import { hostConfig, peerConfig, type Intent, type Start } from "./config.js";
import { Services } from "./services.js";

export const CANCELLED = new Error("cancelled");

type To<Fields = object> = Fields & { host: string };

/** Each public method is an `op`. */
export class Commands {
  readonly #write: (event: object) => void;
  readonly #hosts = new Map<string, { host: Host; services: Services }>();
  readonly #calls = new Map<number, AbortController>();

  constructor(write: (event: object) => void) {
    this.#write = write;
  }

  hello(): object {
    return { name: `spotwire ${manifest.version}`, profiles: ["wire", "mesh", "security"] };
  }

  async sync(): Promise<void> {
    await setImmediate();
  }

  async reset(): Promise<void> {
    const hosts = [...this.#hosts.values()];
    for (const call of this.#calls.keys()) this.cancel({ call });
    for (const { services } of hosts) services.openAll();
    await Promise.all(hosts.map(({ host }) => host.shutdown({ timeoutMs: 0 })));
    this.#hosts.clear();
  }

  decode({ batch }: { batch: string }): object {
    const frames: (FrameJson | undefined)[] = [];
    try {
      readBatch(Buffer.from(batch, "base64"), (body) => frames.push(frameToJson(body)));
    } catch (error) {
      throw error instanceof DecodeError ? new SpotwireError("ProtocolError", error.message) : error;
    }
    return { frames: frames.filter(Boolean) };
  }

  encode({ frames }: { frames: FrameJson[] }): object {
    const writer = new Writer();
    for (const frame of frames) Frame.writeSizePrefixed(writer, { body: frameFromJson(frame) });
    return { batch: Buffer.from(writer.take()).toString("base64") };
  }

  async start(command: To<Start>): Promise<object> {
    const name = command.host;
    const emit = (event: string, fields: object): void => {
      if (this.#hosts.get(name)?.services === services) this.#write({ event, host: name, ...fields });
    };
    const services = new Services(name, emit);
    const host = createHost(hostConfig(command, services, (text) => emit("log", { text })));
    this.#hosts.set(name, { host, services });
    host.events.subscribe((event) => {
      if (event.type === "peerReady") emit("peer_ready", { mesh: event.mesh, rid: event.rid });
      if (event.type === "peerLost") emit("peer_lost", { mesh: event.mesh, rid: event.rid });
    });
    await host.start();
    return this.snapshot(command);
  }

  snapshot(command: To): object {
    const { state, jobQueue, meshes } = this.#find(command).host.snapshot();
    const nodes = meshes.map(({ name, rid, endpoint, peers }) => ({
      mesh: name,
      rid,
      endpoint,
      peers: peers.map(({ rid, generation, state, weights }) => ({ rid, generation, state, weights })),
    }));
    return { state, paused: jobQueue.paused, nodes };
  }

  connect(command: To<Intent & { mesh: string }>): void {
    this.#find(command).host.mesh(command.mesh).connect(peerConfig(command));
  }

  disconnect(command: To<{ mesh: string; endpoint: string }>): void {
    this.#find(command).host.mesh(command.mesh).disconnect(command.endpoint);
  }

  set_weight(command: To<{ channel: string; weight: number }>): void {
    this.#find(command).host.setWeight(command.channel, command.weight);
  }

  call(command: To<Call & { id: number }>): Promise<object> {
    const abort = new AbortController();
    this.#calls.set(command.id, abort);
    return makeCall(this.#find(command).host, command, abort.signal).finally(() =>
      this.#calls.delete(command.id),
    );
  }

  cancel({ call }: { call: number }): void {
    this.#calls.get(call)?.abort(CANCELLED);
  }

  open(command: To<{ gate: string }>): void {
    this.#find(command).services.open(command.gate);
  }

  async shutdown(command: To): Promise<void> {
    await this.#find(command).host.shutdown();
  }

  #find({ host }: To): { host: Host; services: Services } {
    const found = this.#hosts.get(host);
    if (!found) throw new Error(`there is no host "${host}"`);
    return found;
  }
}
