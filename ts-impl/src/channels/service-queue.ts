import { Context, type HandlerScope } from "../calls/context.js";
import type { Delivery } from "../calls/delivery.js";
import { bindHandlers, type BoundMethod, type BoundMethods } from "../calls/handlers.js";
import type { Invocation } from "../calls/invoker.js";
import { codeOf, type Outcome } from "../calls/outcome.js";
import type { Target } from "../calls/target.js";
import type { Observation } from "../core/telemetry.js";
import type { Executor } from "../execution/executor.js";
import type { Job } from "../execution/job-list.js";
import { Mailbox } from "../execution/mailbox.js";
import type { ChannelContext, NodeContext, Service } from "./service.js";

class ChannelHandlerContext extends Context implements ChannelContext {
  readonly channelName: string;
  readonly topic: string | undefined;

  constructor(scope: HandlerScope, delivery: Delivery) {
    super(scope, delivery);
    this.channelName = delivery.frame.target;
    this.topic = delivery.topic;
  }
}

class NodeHandlerContext extends Context implements NodeContext {
  readonly sourceRid: string;

  constructor(
    scope: HandlerScope,
    delivery: Delivery,
    readonly mesh: string,
  ) {
    super(scope, delivery);
    this.sourceRid = delivery.origin.rid;
  }
}

class ServiceJob implements Job, Invocation {
  next: Job | undefined;
  observation: Observation | undefined;

  constructor(
    private readonly queue: ServiceQueue,
    readonly delivery: Delivery,
    readonly bound: BoundMethod,
  ) {}

  get target(): Target {
    const { target } = this.queue;
    return target.kind === "fanout" ? { ...target, topic: this.delivery.topic! } : target;
  }

  run(): void {
    const { delivery } = this;
    const { target } = this.queue;
    const { invoker } = this.queue.executor;
    // Only what waits counts, since handlers may take as long as they like while there is room for more.
    this.queue.gate.remove(invoker.scope.env, delivery.cost);
    const context =
      target.kind === "node"
        ? new NodeHandlerContext(invoker.scope, delivery, target.mesh)
        : new ChannelHandlerContext(invoker.scope, delivery);
    invoker.run(this, context);
  }

  finish(outcome: Outcome): void {
    this.observation?.end(codeOf(outcome));
    this.delivery.answer(outcome);
    this.queue.executor.jobs.remove(this.delivery.cost);
    this.queue.gate.leave();
  }
}

/** CH-9: the calls to one channel, node service or fanout subscriber, which start in order and may overlap. */
export class ServiceQueue {
  readonly gate: Mailbox;
  private readonly methods: BoundMethods;

  constructor(
    readonly executor: Executor,
    { contract, handlers }: Service,
    readonly target: Target,
  ) {
    this.gate = new Mailbox(executor.scheduler, executor.invoker.scope.env.limits.handlersInFlight);
    this.methods = bindHandlers(contract, handlers);
  }

  /** True if the call was queued; otherwise it has been refused. */
  enqueue(delivery: Delivery): boolean {
    const bound = this.executor.invoker.match(delivery, this.methods);
    if (!("handle" in bound)) {
      delivery.answer(bound);
      return false;
    }
    this.executor.jobs.add(delivery.cost);
    // The job queue bounds a service's bytes.
    this.gate.add(this.executor.invoker.scope.env, delivery, Infinity);
    this.gate.enter(new ServiceJob(this, delivery, bound));
    return true;
  }
}
