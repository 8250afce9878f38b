import { contract, defineInstanceSpot, request, state } from "spotwire";

const Payments = contract("payments", { charge: request<{ cents: number }, { receipt: string }>() });
const Order = contract("order", { pay: request<void, void>(), show: request<void, { status: string }>() });
const order = defineInstanceSpot(Order, {
  relocation: "preserve",
  state: state<{ status: string }>({ version: 1, durable: true }),
  create: () => ({ status: "open" }),
  handlers: {
    async pay(ctx) {
      await ctx.channel(Payments).charge({ cents: 500 });
      ctx.state.status = "paid";
    },
    show: (ctx) => ctx.state,
  },
});
// EXAMPLE docs/testing.md
