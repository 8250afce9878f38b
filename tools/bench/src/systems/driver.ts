import type { Message } from "../message.js";

export const LOOPBACK = "127.0.0.1";

/** The same two methods on both sides: the server implements them and the client calls them. */
export interface Handlers {
  readonly request: (message: Message) => Message;
  readonly send: (message: Message) => void;
}

export interface Client {
  readonly request: (message: Message) => Promise<Message>;
  /** One-way, for the systems that have it. */
  readonly send?: (message: Message) => Promise<unknown> | void;
}

/** Carries messages over one system. It holds no timing and no checks: those are the workload's. */
export interface Driver<Address = unknown> {
  serve(handlers: Handlers): Promise<Address>;
  /** Resolves once calls can be made. */
  connect(address: Address): Promise<Client>;
}
