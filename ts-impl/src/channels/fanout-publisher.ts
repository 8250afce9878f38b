import { eventOf, type Call } from "../calls/call.js";
import type { Timer } from "../core/clock.js";
import type { Environment } from "../core/environment.js";
import { notRun } from "../core/errors.js";
import type { Endpoint } from "../transport/endpoint.js";
import { FramePipe } from "../transport/frame-pipe.js";
import type { Broadcast, Transport } from "../transport/transport.js";
import type { TrustProfile } from "../transport/trust.js";

/** FO-1 to FO-4: sends a channel's events to whoever is connected, and keeps none. */
export class FanoutPublisher {
  private broadcast: Broadcast | undefined;
  private pipe: FramePipe | undefined;
  private sequence = 0n;
  private timer: Timer | undefined;

  constructor(
    private readonly env: Environment,
    private readonly channel: string,
  ) {}

  /** Resolves to the port that was bound. */
  async listen(transport: Transport, endpoint: Endpoint, trust: TrustProfile | undefined): Promise<number> {
    const { clock, limits } = this.env;
    const options = { endpoint, trust, backlogBytes: limits.jobQueueBytes };
    const broadcast = (this.broadcast = await transport.publish(options, this.beacon));
    const silent = { frame() {}, malformed() {}, closed() {} };
    this.pipe = new FramePipe(clock, () => ({ send: (batch) => broadcast.send(batch), close() {} }), silent);
    this.beacon();
    return broadcast.port;
  }

  submit(topic: string, call: Call): void {
    if (!this.pipe)
      return call.fail(notRun("Unavailable", `the publisher of "${this.channel}" is not listening yet`));
    this.pipe.send({
      type: "Multicast",
      value: eventOf(call.frame, topic, ++this.sequence),
    });
    call.sent();
  }

  async close(): Promise<void> {
    this.pipe?.close();
    this.pipe = undefined;
    this.env.clock.clearTimeout(this.timer);
    await this.broadcast?.close();
  }

  private readonly beacon = (): void => {
    const { clock, timeouts } = this.env;
    if (!this.pipe) return;
    this.pipe.send({
      type: "Beacon",
      value: { channel: this.channel, sequence: this.sequence, intervalMs: timeouts.pingMs },
    });
    clock.clearTimeout(this.timer);
    this.timer = clock.setTimeout(this.beacon, timeouts.pingMs);
  };
}
