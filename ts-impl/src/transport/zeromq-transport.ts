import { Context } from "zeromq";
import type {
  Broadcast,
  PublishOptions,
  DialOptions,
  Listener,
  ListenOptions,
  Pipe,
  PipeHandler,
  Transport,
} from "./transport.js";
import type { TrustProfile } from "./trust.js";
import { Authenticator, type CurveServerOptions } from "./zap.js";
import { PublisherSocket } from "./zeromq-broadcast.js";
import { DialedPipe } from "./zeromq-dialer.js";
import { RouterListener } from "./zeromq-listener.js";

/** A dialed lane and its monitor take three sockets, so the default of 1,023 would stop at 170 peers. */
const MAX_SOCKETS = 32_768;

/** zeromq.js ends a Context's threads only at exit, so a stopped host leaves its Context to the next. */
const idleContexts: Context[] = [];

/** The real network. Each host has a Context to itself, because a Context has one authenticator. */
export class ZeromqTransport implements Transport {
  private context: Context | undefined;
  private authenticator: Authenticator | undefined;

  listen(options: ListenOptions, accept: (pipe: Pipe) => PipeHandler): Promise<Listener> {
    return this.bound(options.trust, (context, curve) => new RouterListener(context, curve, options, accept));
  }

  publish(options: PublishOptions, onSubscriber: () => void): Promise<Broadcast> {
    return this.bound(
      options.trust,
      (context, curve) => new PublisherSocket(context, curve, options, onSubscriber),
    );
  }

  dial(options: DialOptions, handler: PipeHandler): Pipe {
    return new DialedPipe("dealer", this.ownContext(), options, handler);
  }

  subscribe(options: DialOptions, handler: PipeHandler): Pipe {
    return new DialedPipe("subscriber", this.ownContext(), options, handler);
  }

  async close(): Promise<void> {
    await this.authenticator?.close();
    if (this.context) idleContexts.push(this.context);
    this.context = this.authenticator = undefined;
  }

  private async bound<Bound extends Listener & { bind(): Promise<void> }>(
    trust: TrustProfile | undefined,
    create: (context: Context, curve: CurveServerOptions | undefined) => Bound,
  ): Promise<Bound> {
    const context = this.ownContext();
    const socket = create(
      context,
      trust && (await (this.authenticator ??= new Authenticator(context)).guard(trust)),
    );
    try {
      await socket.bind();
    } catch (error) {
      await socket.close();
      throw error;
    }
    return socket;
  }

  private ownContext(): Context {
    return (this.context ??= idleContexts.pop() ?? new Context({ maxSockets: MAX_SOCKETS }));
  }
}
