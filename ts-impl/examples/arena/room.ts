import { defineSpot, state } from "spotwire";
import { GameEvents, Leaderboard, Room, type Heading, type Point, type Runner } from "./generated/arena.js";
import { BOARD, COIN_RADIUS, RUNNER_RADIUS, SEATS, SIZE, TICK_MS } from "./rules.js";

const STEP = 10;
const COINS = 8;
/** How long a seat is kept for a player who has yet to join. */
const HOLD_TICKS = 100;

interface RoomState {
  tick: number;
  runners: (Runner & { heading: Heading })[];
  coins: Point[];
  holds: { name: string; until: number }[];
}

const onField = (value: number): number => Math.min(SIZE - RUNNER_RADIUS, Math.max(RUNNER_RADIUS, value));
const somewhere = (): Point => ({ x: onField(Math.random() * SIZE), y: onField(Math.random() * SIZE) });

export const room = defineSpot(Room, {
  relocation: "preserve",
  state: state<RoomState>({ version: 1 }),
  create: () => ({ tick: 0, runners: [], coins: Array.from({ length: COINS }, somewhere), holds: [] }),

  joined({ state }, { id: name }) {
    state.holds = state.holds.filter((hold) => hold.name !== name);
    state.runners.push({ name, at: somewhere(), coins: 0, away: false, heading: { dx: 0, dy: 0 } });
  },
  left({ state }, { id }) {
    state.runners = state.runners.filter(({ name }) => name !== id);
  },

  handlers: {
    hold({ state }, { name }) {
      const others = state.holds.filter((hold) => hold.name !== name);
      const held = state.runners.length + others.length < SEATS;
      if (held) state.holds = [...others, { name, until: state.tick + HOLD_TICKS }];
      return { held };
    },
    steer({ state, senderId }, { dx, dy }) {
      const runner = state.runners.find(({ name }) => name === senderId);
      // A client chooses a direction, and never its speed.
      const length = Math.max(1, Math.hypot(dx, dy));
      if (runner && Number.isFinite(length)) runner.heading = { dx: dx / length, dy: dy / length };
    },
    attend({ state, senderId }, { away }) {
      const runner = state.runners.find(({ name }) => name === senderId);
      if (runner) Object.assign(runner, { away, heading: { dx: 0, dy: 0 } });
    },
  },

  timers: {
    tick: {
      everyMs: TICK_MS,
      async run(ctx) {
        const { state } = ctx;
        state.tick++;
        state.holds = state.holds.filter(({ until }) => until > state.tick);
        if (state.tick > HOLD_TICKS && state.runners.length + state.holds.length === 0) return ctx.destroy();
        for (const runner of state.runners) {
          const { at, heading, name } = runner;
          const { x, y } = (runner.at = {
            x: onField(at.x + heading.dx * STEP),
            y: onField(at.y + heading.dy * STEP),
          });
          const taken = state.coins.findIndex(
            (coin) => Math.hypot(coin.x - x, coin.y - y) < RUNNER_RADIUS + COIN_RADIUS,
          );
          if (taken < 0) continue;
          state.coins[taken] = somewhere();
          // The tick does not wait for the leaderboard.
          ctx
            .instance(Leaderboard, BOARD)
            .report({ name, coins: ++runner.coins })
            .catch((err: unknown) => ctx.log.warn({ err }, "a score was not reported"));
        }
        await ctx.broadcast(GameEvents, { latest: true }).field({ room: ctx.id, ...state });
      },
    },
  },
});
