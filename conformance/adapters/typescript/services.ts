import {
  bytes,
  contract,
  oneWay,
  request,
  serve,
  serveNode,
  type ChannelContext,
  type ChannelService,
  type Handlers,
  type NodeContext,
  type NodeService,
  type Refusing,
} from "../../../ts-impl/src/index.js";
import { makeCall, type Call } from "./call.js";

interface Script {
  tag?: unknown;
  hold?: string;
  call?: Call;
  reject?: unknown;
  fail?: string;
  fill?: number;
}

type Context = (Partial<ChannelContext> & NodeContext) | (Partial<NodeContext> & ChannelContext);

const methods = {
  echo: request(bytes, bytes),
  run: request<Script | undefined, object, unknown>(),
  tell: oneWay<Script | undefined>(),
};

/** The handlers and gates of one host. */
export class Services {
  readonly #gates = new Map<string, { opened: Promise<void>; open(): void }>();
  #allOpen = false;

  constructor(
    private readonly host: string,
    private readonly emit: (event: string, fields: object) => void,
  ) {}

  channel(name: string, weight: number): ChannelService {
    return serve(contract(name, methods), this.#handlers("Channel"), { weight });
  }

  node(name: string): NodeService {
    return serveNode(contract(name, methods), this.#handlers("Node"));
  }

  open(gate: string): void {
    this.#gate(gate).open();
  }

  openAll(): void {
    this.#allOpen = true;
    for (const gate of this.#gates.values()) gate.open();
  }

  #gate(name: string): { opened: Promise<void>; open(): void } {
    if (!this.#gates.has(name)) {
      let open!: () => void;
      this.#gates.set(name, { opened: new Promise((resolve) => (open = resolve)), open });
    }
    return this.#gates.get(name)!;
  }

  #handlers(kind: string): Handlers<typeof methods, Context> {
    const report = (ctx: Context, packet: string, json?: Script): void => {
      const { channelName: channel, mesh, sourceRid: source, metadata } = ctx;
      this.emit("handled", { kind, channel, mesh, source, packet, json, metadata });
    };
    const scripted = (packet: string) => (ctx: Context, script: Script | undefined) => {
      report(ctx, packet, script);
      return this.#follow(ctx, script ?? {});
    };
    return {
      echo(ctx, payload) {
        report(ctx, "echo");
        return payload;
      },
      run: scripted("run"),
      tell: scripted("tell"),
    };
  }

  async #follow(ctx: Context & Partial<Refusing<unknown>>, script: Script): Promise<object> {
    const { tag, hold, call, reject, fail, fill } = script;
    if (hold !== undefined && !this.#allOpen) {
      const cancelled = (): void => this.emit("cancelled", { json: script });
      ctx.signal.addEventListener("abort", cancelled);
      await this.#gate(hold).opened;
      ctx.signal.removeEventListener("abort", cancelled);
    }
    const result = call && (await makeCall(ctx, call, ctx.signal));
    if (reject !== undefined) ctx.reject?.("refused", reject);
    if (fail !== undefined) throw new Error(fail);
    return { host: this.host, tag, result, fill: fill === undefined ? undefined : "x".repeat(fill) };
  }
}
