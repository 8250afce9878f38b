// Mutated packets, from a client that has logged in to a live gateway.
import { packetOf } from "../../../ts-impl/src/client/packets.js";
import { Cluster } from "../../../ts-impl/src/testing/cluster.js";
import type { End } from "../../../ts-impl/src/testing/connections.js";
import { Packet, type PacketBodyInput } from "../../../ts-impl/src/wire/generated/session.js";
import { FROM_CLIENTS } from "../corpus.js";
import type { Dice } from "../dice.js";
import { Violation, type Target } from "../target.js";
import { Door } from "./application.js";
import { mutantBody, verifies } from "./mutant.js";
import { Stage } from "./stage.js";

const LOGIN = FROM_CLIENTS[0]!;

function call(dice: Dice): PacketBodyInput {
  const packet = dice.pick(["ask", "tell", "echo"]);
  return {
    type: "ClientCall",
    value: {
      ...{ packet, callId: packet === "tell" ? 0 : 1 + dice.below(9), timeLeftMs: 500 },
      ...{ format: 1, payload: Buffer.from('{"x":1}'), metadata: [{ key: "locale", value: "sv" }] },
      actor: dice.pick([undefined, "rogue"]),
    },
  };
}

export const liveSession: Target = {
  inputs: 100_000,
  async open(dice, note) {
    const stage = new Stage(new Cluster(dice.below(2 ** 31)), dice);
    await stage.start();
    let session: { end: End; welcomed: boolean } | undefined;
    const isOpen = (): boolean => session !== undefined && session.welcomed && session.end.isOpen;

    async function logIn(login: Uint8Array): Promise<void> {
      session?.end.close();
      const end = stage.dial(stage.host.endpointOf(Door), (bytes) => {
        const type = Packet.decode(bytes).body?.type;
        if (type === "Welcome") opening.welcomed = true;
        if (type === "Heartbeat") end.send(bytes);
      });
      const opening = { end, welcomed: false };
      session = opening;
      note(login);
      end.send(login);
      await stage.cluster.clock.advance(0);
    }

    return {
      async play() {
        if (!isOpen() && dice.oneIn(2)) await logIn(mutantBody(dice, Packet, LOGIN));
        if (!isOpen()) await logIn(packetOf(LOGIN));
        if (!isOpen()) throw new Violation("isolation", "the gateway no longer welcomes a sound Login");
        const input = mutantBody(dice, Packet, dice.oneIn(12) ? dice.pick(FROM_CLIENTS) : call(dice));
        note(input);
        session!.end.send(input);
        await stage.settle();
        if (verifies(() => Packet.decode(input))) return isOpen() ? "accepted" : "refused";
        if (isOpen()) throw new Violation("isolation", "a malformed packet did not end its session");
        return "stopped";
      },
      close: () => stage.close(),
    };
  },
};
