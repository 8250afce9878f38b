import type {
  Broadcast,
  DialOptions,
  Listener,
  ListenOptions,
  Pipe,
  PipeHandler,
  PublishOptions,
  Transport,
} from "../transport/transport.js";
import type { Connections, End } from "./connections.js";
import type { Machine } from "./machine.js";

/** A host's transport in memory. It carries the real frames, and does not encrypt them. */
export class MemoryTransport implements Transport {
  constructor(
    private readonly connections: Connections,
    private readonly machine: Machine,
  ) {}

  listen({ endpoint }: ListenOptions, accept: (pipe: Pipe) => PipeHandler): Promise<Listener> {
    return this.bind(endpoint.port, (end) => (end.handler = accept(end)));
  }

  async publish({ endpoint }: PublishOptions, onSubscriber: () => void): Promise<Broadcast> {
    const subscribers = new Set<End>();
    const listener = await this.bind(endpoint.port, (end) => {
      end.handler = { message() {}, closed: () => subscribers.delete(end) };
      subscribers.add(end);
      onSubscriber();
    });
    return { ...listener, send: (batch) => subscribers.forEach((end) => end.send(batch.slice())) };
  }

  dial({ endpoint }: DialOptions, handler: PipeHandler): Pipe {
    return this.connections.dial(this.machine, endpoint.port, handler);
  }

  subscribe(options: DialOptions, handler: PipeHandler): Pipe {
    return this.dial(options, handler);
  }

  close(): Promise<void> {
    return Promise.resolve(this.connections.closeAll(this.machine));
  }

  private bind(wanted: number, accept: (end: End) => unknown): Promise<Listener> {
    return new Promise((resolve) => {
      const port = this.connections.listen(this.machine, wanted, accept);
      resolve({ port, close: () => Promise.resolve(this.connections.unlisten(port)) });
    });
  }
}
