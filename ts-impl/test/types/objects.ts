// Compiled, never run: each `@ts-expect-error` marks a mistake that must not compile.
import {
  contract,
  createHost,
  defineActor,
  defineInstanceSpot,
  defineSpot,
  isRefusal,
  local,
} from "spotwire";
import { oneWay, request, state, typed, type ObjectRef } from "spotwire";
import { same } from "./same.js";

const Room = contract(
  "room",
  { count: request<void, number>() },
  { create: typed<{ seats: number }>(), join: typed<string>(), refusal: typed<{ seats: number }>() },
);
const Player = contract("player", { enter: oneWay<string>() });
const Weather = contract("weather", { changed: oneWay<{ sky: string }>() });

// The state's type holds wherever its key stands.
const room = defineSpot(Room, {
  handlers: {
    async count(ctx) {
      same<{ seats: number }>()(ctx.state);
      same<Map<string, number>>()(ctx.local);
      ctx.timers.stop("tick");
      // @ts-expect-error no such timer
      ctx.timers.stop("tock");
      ctx.subscriptions.add("sky", "zone.*");
      // @ts-expect-error no such subscription
      ctx.subscriptions.add("ground", "zone.*");
      return ctx.yield(() => ctx.spot(Room, "other").count());
    },
  },
  timers: { tick: { everyMs: 50, run: (ctx, { skipped }) => (ctx.state.seats += skipped) } },
  subscriptions: {
    sky: {
      events: Weather,
      handlers: {
        changed: (ctx, event) =>
          same<[string, string, number]>()([ctx.topic, event.sky, ctx.state.seats] as [
            string,
            typeof event.sky,
            typeof ctx.state.seats,
          ]),
      },
    },
  },
  admit: (ctx, member, name) => (same<string>()(name), ctx.reject("full", { seats: ctx.state.seats })),
  activate: () => new Map(),
  create: (ctx, args) => args,
  local: local<Map<string, number>>(),
  state: state<{ seats: number }>({ version: 1 }),
  relocation: "preserve",
});

defineSpot(Room, {
  relocation: "disable",
  execution: "perActor",
  // @ts-expect-error a PerActor Spot cannot yield
  handlers: { count: (ctx) => ctx.yield(async () => 1) },
});

// @ts-expect-error the relocation policy has no default
defineInstanceSpot(Room, { handlers: { count: () => 1 } });

const player = defineActor(Player, {
  relocation: "recreate",
  state: state<number>({ version: 1 }),
  // @ts-expect-error the wrong state
  create: () => "zero",
  handlers: {
    enter(ctx, id) {
      ctx.join(Room, id, "ann");
      // @ts-expect-error the join's argument is missing
      ctx.join(Room, id);
    },
  },
  joinEnded: (ctx, { error }) => isRefusal(error, Room.lifecycle) && same<{ seats: number }>()(error.detail),
});

const host = createHost({ meshes: [{ name: "world", role: "server", spots: [room], actors: [player] }] });
same<ObjectRef>()(await host.spots.create(Room, { seats: 4 }, { mesh: "world" }));
await host.actors.getOrCreate(Player, "ann");
// @ts-expect-error options in place of arguments
await host.actors.getOrCreate(Player, "ann", { timeoutMs: 5 });
// @ts-expect-error the arguments are missing
await host.spots.getOrCreate(Room, "den");
// @ts-expect-error a contract with a request is no set of events
host.multicast(Room, "topic");
// @ts-expect-error an Actor is no Spot
createHost({ meshes: [{ name: "world", spots: [player] }] });

// Literal and tuple types survive a `create` that takes no parameters.
defineInstanceSpot(Player, {
  relocation: "preserve",
  create: () => ({ status: "open", at: [0, 0], parts: [{ kind: "a" }] }),
  state: state<{ status: "open" | "paid"; at: [number, number]; parts: { kind: "a" | "b" }[] }>({
    version: 1,
  }),
  handlers: { enter() {} },
});
