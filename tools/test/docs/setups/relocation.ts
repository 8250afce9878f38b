import assert from "node:assert/strict";
import {
  contract,
  createHost,
  defineActor,
  defineInstanceSpot,
  memoryStore,
  request,
  state,
  type Definition,
} from "spotwire";

// EXAMPLE docs/relocation.md#versions-of-state
const Player = contract("player", { show: request<void, object>() });
const before = defineActor(Player, {
  relocation: "preserve",
  state: state<{ coins: number }>({ version: 1 }),
  create: () => ({ coins: 3 }),
  handlers: { show: (ctx) => ctx.state },
});
const after = defineActor(Player, {
  relocation: "preserve",
  state: profile,
  create: () => ({ coins: 0, gems: 1 }),
  handlers: { show: (ctx) => ctx.state },
});
const Order = contract("order", {
  pay: request<{ amount: number }, void>(),
  show: request<void, { paid: number }>(),
});
const order = defineInstanceSpot(Order, {
  relocation: "preserve",
  state: state<{ paid: number }>({ version: 1, durable: true }),
  create: () => ({ paid: 0 }),
  handlers: { pay: (ctx, { amount }) => void (ctx.state.paid += amount), show: (ctx) => ctx.state },
});

const store = memoryStore();
const hostOf = (player: Definition<"actor">) =>
  createHost({ store, meshes: [{ name: "world", role: "server", actors: [player], spots: [order] }] });
const [host, next] = [hostOf(before), hostOf(after)];
await host.start();
await host.actors.create(Player, "ada");

const [id, amount, paymentId] = ["42", 5, "payment-1"];
for (let tries = 0; tries < 2; tries++) {
  // EXAMPLE docs/relocation.md#durable-objects
}

await next.start();
// EXAMPLE docs/relocation.md#draining-a-host
assert.deepEqual(await next.actor(Player, "ada").show(), { coins: 3, gems: 0 });
assert.equal((await next.instance(Order, id).show()).paid, 5);
await next.shutdown();
