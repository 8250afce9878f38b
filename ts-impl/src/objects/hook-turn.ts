import type { Trigger } from "../calls/context.js";
import { SpotwireError } from "../core/errors.js";
import type { Cause } from "./cause.js";
import type { LiveObject } from "./live-object.js";
import type { Slot } from "./slot.js";
import { TurnContext } from "./turn-context.js";
import { Turn } from "./turn.js";

export type Hook<Result> = (ctx: TurnContext) => Result | PromiseLike<Result>;

export interface HookOptions {
  readonly cause?: Cause | undefined;
  /** Another object's gate that is held until this hook is over. */
  readonly blocking?: Slot | undefined;
  /** The object's own gate is held already, and passes to this hook. */
  readonly admitted?: boolean | undefined;
  /** It runs although the object has ended, and waits for no gate, since the turn that holds that may never end. */
  readonly posthumous?: boolean | undefined;
}

/** Its turn never came, because the object ended or the host stopped. */
export class Abandoned extends Error {
  constructor(readonly obstacle: SpotwireError) {
    super(obstacle.message);
  }
}

class HookTurn<Result> extends Turn {
  protected readonly impatient = false;

  constructor(
    object: LiveObject,
    private readonly trigger: Trigger,
    private readonly hook: Hook<Result>,
    private readonly options: HookOptions,
    private readonly resolve: (result: Result) => void,
    private readonly reject: (error: unknown) => void,
  ) {
    super(object, options.blocking);
  }

  override run(): void {
    if (this.options.posthumous) this.begin();
    else super.run();
  }

  protected begin(): void {
    void this.runHook();
  }

  protected abandon(obstacle: SpotwireError): void {
    this.reject(new Abandoned(obstacle));
  }

  private async runHook(): Promise<void> {
    const context = new TurnContext(this, this.trigger);
    // What an object does before it is Ready is saved with that, and what it does once it is lost is not saved at all.
    const durable =
      this.object.status === "creating" || this.options.posthumous ? undefined : this.object.durable;
    try {
      const result = await this.call(context);
      if (durable?.saved) await durable.commit();
      this.resolve(result);
    } catch (error) {
      await durable?.rollBack().catch((err: unknown) => logFailure(this.object, "rollback", err));
      this.withdrawRequests();
      this.reject(error);
    }
    context.finish();
    if (!this.options.posthumous) this.release();
  }

  /** Only a hook that a traced message led to has a span. A timer's ticks would drown all others. */
  private call(context: TurnContext): Result | PromiseLike<Result> {
    const { slot, type, home } = this.object;
    const { telemetry } = home.env;
    const parent = this.options.cause?.frame;
    if (!telemetry || !parent?.traceparent) return this.hook(context);
    const method = this.trigger.frame.packet;
    return telemetry
      .begin({ role: "hook", kind: slot.kind, service: type.name, method, id: slot.id }, parent)
      .follow(async () => this.hook(context));
  }
}

function triggerOf(object: LiveObject, name: string, cause?: Cause): Trigger {
  const frame = { target: object.slot.id, packet: name, metadata: cause?.frame.metadata };
  return { frame, expiresAt: cause?.expiresAt ?? Infinity };
}

/** Runs a hook on the object's turn. It rejects with what the hook threw, or with Abandoned. */
export function runHook<Result>(
  object: LiveObject,
  name: string,
  hook: Hook<Result>,
  options: HookOptions = {},
): Promise<Result> {
  return new Promise((resolve, reject) => {
    const turn = new HookTurn(object, triggerOf(object, name, options.cause), hook, options, resolve, reject);
    if (options.admitted || options.posthumous) object.home.executor.scheduler.post(turn);
    else object.slot.enter(turn);
  });
}

export function logFailure(object: LiveObject, hook: string, err: unknown): void {
  // The loss of an object has its own report.
  if (err instanceof Abandoned || (object.status === "ended" && err instanceof SpotwireError)) return;
  object.home.env.monitor.log.error({ err, target: object.slot.id, packet: hook }, "a hook or timer failed");
}

/** Runs a hook whose failure is logged, and changes nothing else. */
export async function notify(
  object: LiveObject,
  name: string,
  hook: Hook<unknown>,
  options?: HookOptions,
): Promise<void> {
  await runHook(object, name, hook, options).catch((err: unknown) => logFailure(object, name, err));
}
