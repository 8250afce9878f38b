import { Context } from "zeromq";
import type { DialOptions, Listener, ListenOptions, Pipe, PipeHandler, Transport } from "./transport.js";
import { Authenticator } from "./zap.js";
import { DealerPipe } from "./zeromq-dialer.js";
import { RouterListener } from "./zeromq-listener.js";

/** A dialed lane and its monitor take three sockets, so the default of 1,023 would stop at 170 peers. */
const MAX_SOCKETS = 32_768;

/** zeromq.js ends a Context's threads only at exit, so a stopped host leaves its Context to the next. */
const idleContexts: Context[] = [];

/** The real network. Each host has a Context to itself, because a Context has one authenticator. */
export class ZeromqTransport implements Transport {
  private context: Context | undefined;
  private authenticator: Authenticator | undefined;

  async listen(options: ListenOptions, accept: (pipe: Pipe) => PipeHandler): Promise<Listener> {
    const context = this.ownContext();
    const curve =
      options.trust && (await (this.authenticator ??= new Authenticator(context)).guard(options.trust));
    const listener = new RouterListener(context, curve, options, accept);
    try {
      await listener.bind();
    } catch (error) {
      await listener.close();
      throw error;
    }
    return listener;
  }

  dial(options: DialOptions, handler: PipeHandler): Pipe {
    return new DealerPipe(this.ownContext(), options, handler);
  }

  async close(): Promise<void> {
    await this.authenticator?.close();
    if (this.context) idleContexts.push(this.context);
    this.context = this.authenticator = undefined;
  }

  private ownContext(): Context {
    return (this.context ??= idleContexts.pop() ?? new Context({ maxSockets: MAX_SOCKETS }));
  }
}
