import { EventEmitter, once } from "node:events";
import { contract, defineSpot, oneWay, request, serve, state } from "spotwire";
import { expectSame, message, type Message } from "../message.js";
import { onRedis } from "../systems/objects.js";
import { inFlight } from "../trials.js";
import type { Workload } from "../workload.js";

// Publishing waits for nobody, so each burst ends in a request that is answered once every Spot has heard all of it.
const SPOTS = 100;
const BURST = 50;
const BURSTS_IN_FLIGHT = 4;

const Moves = contract("moves", { moved: oneWay<Message>() });
const Zone = contract("zone", {});
const Tally = contract("tally", { reach: request<number, void>() });

let delivered = 0;
const progress = new EventEmitter();

const zone = defineSpot(Zone, {
  relocation: "recreate",
  state: state<{ heard: number }>({ version: 1 }),
  create: () => ({ heard: 0 }),
  subscriptions: {
    moves: {
      events: Moves,
      topic: "zone.*",
      handlers: {
        // A wrong event is not counted, so its burst times out and fails the run.
        moved(ctx, received) {
          expectSame(received, message(ctx.state.heard));
          ctx.state.heard++;
          if (++delivered % (BURST * SPOTS) === 0) progress.emit("burst");
        },
      },
    },
  },
  handlers: {},
});

const tally = serve(Tally, {
  async reach(_ctx, count) {
    while (delivered < count) await once(progress, "burst");
  },
});

export const multicast: Workload = {
  summary: "70-byte events to 100 Spots on another node, counted at the handlers",
  unit: "deliveries/s",
  systems: {
    spotwire: onRedis({ spots: [zone], channels: [tally] }, { channels: [Moves, Tally] }, async (host) => {
      await Promise.all(Array.from({ length: SPOTS }, () => host.spots.create(Zone)));
      const { moved } = host.multicast(Moves, "zone.7");
      const { reach } = host.channel(Tally);
      let sent = 0;
      const trial = inFlight(BURSTS_IN_FLIGHT, () =>
        Promise.all([...Array.from({ length: BURST }, () => moved(message(sent++))), reach(sent * SPOTS)]),
      );
      return async (ms) => (await trial(ms)) * BURST * SPOTS;
    }),
  },
};
