// Mutated packets, from a gateway to a live client that has calls in flight.
import { inspect } from "node:util";
import type { ConnectionHandler, Dial } from "../../../ts-impl/src/client/connection.js";
import { packetOf } from "../../../ts-impl/src/client/packets.js";
import { ClientRuntime } from "../../../ts-impl/src/client/session-client.js";
import { SpotwireError } from "../../../ts-impl/src/core/errors.js";
import { Machine } from "../../../ts-impl/src/testing/machine.js";
import { seededRandom } from "../../../ts-impl/src/testing/seeded.js";
import { VirtualTime } from "../../../ts-impl/src/testing/virtual-time.js";
import { Packet } from "../../../ts-impl/src/wire/generated/session.js";
import { FROM_GATEWAYS } from "../corpus.js";
import { Violation, type Target } from "../target.js";
import { Door, News } from "./application.js";
import { mutantBody, verifies } from "./mutant.js";
import { watchTimers } from "./stage.js";

const WELCOME = packetOf(FROM_GATEWAYS[0]!);

export const liveClient: Target = {
  inputs: 100_000,
  open: (dice, note) => ({
    async play() {
      const time = new VirtualTime();
      const clock = new Machine("client", time);
      watchTimers(clock);
      let gateway!: ConnectionHandler;
      const dial: Dial = (_, handler) => {
        gateway = handler;
        return { unsentBytes: 0, send() {}, close() {}, destroy() {} };
      };
      const random = seededRandom(dice.below(2 ** 31));
      const client = new ClientRuntime(
        { url: "ws://memory", contract: Door, pushes: News, on: { news() {} }, onError() {}, clock, random },
        dial,
        ["ws"],
      );
      const calls = Promise.allSettled([client.call.ask(1), client.call.ask(2)]);
      await time.advance(0);
      if (!dice.oneIn(5)) gateway.packet(WELCOME);

      const input = mutantBody(dice, Packet, dice.pick(FROM_GATEWAYS));
      note(input);
      gateway.packet(input);
      const { state } = client.status;
      await time.advance(dice.oneIn(10) ? 20_000 : 5);
      client.close();
      for (const call of await time.until(calls)) {
        if (call.status === "rejected" && !(call.reason instanceof SpotwireError))
          throw new Violation("errors", `a call failed with ${inspect(call.reason)}`);
      }
      if (clock.timers.size > 0) throw new Violation("memory", "a closed client still has a timer");
      if (verifies(() => Packet.decode(input))) return state === "open" ? "accepted" : "refused";
      if (state !== "closed") throw new Violation("isolation", "a malformed packet did not close the client");
      return "stopped";
    },
  }),
};
