import {
  createHost,
  defineActor,
  defineInstanceSpot,
  serve,
  state,
  type ActorContext,
  type Client,
  type Host,
  type LocationStore,
} from "spotwire";
import { Leaderboard, Matchmaking, Player, Room, type Score } from "./generated/arena.js";
import { room } from "./room.js";

/** It keeps nothing, so any host can answer: it tries the rooms in order, and makes the first that is missing. */
const matchmaking = serve(Matchmaking, {
  async find(ctx, ticket) {
    for (let number = 1; ; number++) {
      const room = `room-${number}`;
      await ctx.spots.getOrCreate(Room, room);
      if ((await ctx.spot(Room, room).hold(ticket)).held) return { room };
    }
  },
});

/** The room that a player is in, unless it is still in an Entry Spot. */
function roomOf(ctx: Pick<ActorContext, "spotId" | "spot">): Client<typeof Room.methods> | undefined {
  return ctx.spotId.startsWith("room-") ? ctx.spot(Room, ctx.spotId) : undefined;
}

const player = defineActor(Player, {
  relocation: "preserve",
  session: {
    graceMs: 10_000,
    disconnected: (ctx) => roomOf(ctx)?.attend({ away: true }),
    reconnected: (ctx) => roomOf(ctx)?.attend({ away: false }),
    expired: (ctx) => ctx.destroy(),
  },
  handlers: {
    async play(ctx) {
      if (roomOf(ctx)) return { room: ctx.spotId };
      const seat = await ctx.channel(Matchmaking).find({ name: ctx.id });
      // This moves the player to the room's node, and its session stays up.
      ctx.join(Room, seat.room);
      return seat;
    },
    steer: (ctx, heading) => roomOf(ctx)?.steer(heading),
  },
});

const leaderboard = defineInstanceSpot(Leaderboard, {
  relocation: "preserve",
  state: state<{ top: Score[] }>({ version: 1, durable: true }),
  create: () => ({ top: [] }),
  handlers: {
    report({ state }, score) {
      if (state.top.some(({ name, coins }) => name === score.name && coins >= score.coins)) return;
      const others = state.top.filter(({ name }) => name !== score.name);
      state.top = [...others, score].sort((a, b) => b.coins - a.coins).slice(0, 10);
    },
    top: ({ state }) => state,
  },
});

export function worldHost(store: LocationStore): Host {
  return createHost({
    store,
    logLevel: "warn",
    meshes: [
      {
        name: "arena",
        role: "server",
        channels: [matchmaking],
        actors: [player],
        spots: [room, leaderboard],
      },
    ],
  });
}
