import { contract, defineInstanceSpot, request, state } from "spotwire";

export interface OrderState {
  status: "open" | "paid";
  items: { sku: string; cents: number }[];
}

export const Order = contract("order", {
  add: request<{ sku: string; cents: number }, OrderState, { status: OrderState["status"] }>(),
  pay: request<void, { chargedCents: number }, { status: OrderState["status"] }>(),
  show: request<void, OrderState>(),
});

/** One for each order number. Its calls never overlap, on however many hosts they start, and each is saved before it is answered. */
export const order = defineInstanceSpot(Order, {
  relocation: "preserve",
  state: state<OrderState>({ version: 1, durable: true }),
  idleMs: 60_000,
  create: () => ({ status: "open", items: [] }),
  handlers: {
    add(ctx, item) {
      if (ctx.state.status !== "open") ctx.reject("the order is closed", { status: ctx.state.status });
      ctx.state.items.push(item);
      return ctx.state;
    },
    pay(ctx) {
      if (ctx.state.status !== "open") ctx.reject("the order is paid already", { status: ctx.state.status });
      ctx.state.status = "paid";
      return { chargedCents: ctx.state.items.reduce((sum, { cents }) => sum + cents, 0) };
    },
    show: (ctx) => ctx.state,
  },
});
