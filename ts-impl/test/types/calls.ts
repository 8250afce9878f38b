// Compiled, never run: each `@ts-expect-error` marks a mistake that must not compile.
import { contract, createHost, isRefusal, oneWay, request, serve, serveNode } from "spotwire";
import { z } from "zod";
import { same } from "./same.js";

const Bid = z.object({ amount: z.number(), note: z.string().default("") });
const Shop = contract("shop", {
  buy: request<{ item: string }, { price: number }, { missing: string }>(),
  bid: request(Bid, z.number()),
  open: request<void, boolean>(),
  chat: oneWay<string>(),
});

const shop = createHost({ meshes: [{ name: "world", channels: [Shop] }] }).channel(Shop);
same<{ price: number }>()(await shop.buy({ item: "hat" }, { timeoutMs: 5 }));
same<number>()(await shop.bid({ amount: 1 }));
same<boolean>()(await shop.open());
same<void>()(await shop.chat("hello"));
// @ts-expect-error options in place of a payload
await shop.open({ timeoutMs: 5 });
// @ts-expect-error a missing field
await shop.buy({});
// @ts-expect-error a send has no reply to wait for
await shop.chat("hello", { timeoutMs: 5 });
// @ts-expect-error no such method
await shop.sell();

const error: unknown = undefined;
if (isRefusal(error, Shop.methods.buy)) same<{ missing: string }>()(error.detail);

serve(Shop, {
  buy: (ctx, { item }) => (item ? { price: 1 } : ctx.reject("sold out", { missing: item })),
  async bid(ctx, bid) {
    same<{ amount: number; note: string }>()(bid);
    return (await ctx.channel(Shop).open()) ? 1 : ctx.reject("closed");
  },
  // @ts-expect-error the wrong result
  open: () => "yes",
  // @ts-expect-error a channel handler is not told who called
  chat: (ctx) => ctx.sourceRid,
});

// @ts-expect-error a missing handler
serveNode(Shop, { open: (ctx) => ctx.sourceRid === "admin" });
