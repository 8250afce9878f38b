// A host with one of everything that a peer or a client can reach.
import {
  contract,
  defineActor,
  defineInstanceSpot,
  defineSpot,
  oneWay,
  relay,
  request,
  serve,
  serveSessions,
  state,
} from "../../../ts-impl/src/index.js";
import type { TestHostConfig } from "../../../ts-impl/src/testing/cluster.js";

const methods = { ask: request<unknown, unknown>(), tell: oneWay<unknown>() };
export const Echo = contract("echo", methods);
export const Player = contract("player", methods);
export const Room = contract("room", methods);
export const Order = contract("order", methods);
export const Door = contract("door", { ...methods, echo: request<unknown, unknown>() });
export const News = contract("news", { news: oneWay<unknown>() });
/** A channel that the rogue peer serves, so that the host has calls for it to answer. */
export const Back = contract("back", methods);

const handlers = { ask: (_: unknown, value: unknown) => value, tell() {} };
const basics = { relocation: "preserve", state: state<number>({ version: 1 }), create: () => 0 } as const;
const timers = { tick: { everyMs: 4_000, run() {} } };

const player = defineActor(Player, {
  ...basics,
  timers,
  handlers: {
    ...handlers,
    async tell(ctx, value) {
      await ctx.session?.push(News).news(value);
      if (ctx.state++ % 4 === 0) ctx.join(Room, "room");
    },
  },
});

const room = defineSpot(Room, {
  ...basics,
  timers,
  subscriptions: { news: { events: News, topic: "zone.*", handlers: { news() {} } } },
  handlers: { ...handlers, tell: (ctx, value) => ctx.broadcast(News).news(value) },
});

const order = defineInstanceSpot(Order, {
  ...basics,
  state: state<number>({ version: 1, durable: true }),
  idleMs: 5_000,
  handlers: { ...handlers, tell: (ctx) => ctx.state++ },
});

const door = serveSessions(Door, {
  authenticate: (_, token) => token,
  async connected({ actors, session }) {
    await actors.getOrCreate(Player, session.identity);
    await session.bind(Player, session.identity);
  },
  handlers: { ask: relay, tell: relay, echo: handlers.ask },
});

const objects = { name: "world", role: "server", spots: [room, order], actors: [player] } as const;

export const OBJECT_SERVER: TestHostConfig = { meshes: [objects] };
export const FRIEND: TestHostConfig = { meshes: [{ name: "world", role: "client", channels: [Echo] }] };
export const SUBJECT: TestHostConfig = {
  meshes: [{ ...objects, channels: [serve(Echo, handlers), Back] }],
  gateways: [{ service: door, listen: "ws://127.0.0.1:0", metadata: ["locale"] }],
};

/** Names that a mutation may put in any field. The bystanders' are not among them: a peer is trusted to destroy what it names. */
export const WORDS = [
  ...["world", "echo", "back", "door", "news", "player", "room", "order", "ann", "bob", "rogue", "zone.1"],
  ...["ask", "tell", "tick", "offer", "chunk", "cancel", "sync", "bind", "unbind", "release", "flush"],
];
