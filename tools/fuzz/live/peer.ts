// Mutated batches, from a peer that a live host has admitted.
import { LANE_OF, LANES, type Traffic } from "../../../ts-impl/src/mesh/lanes.js";
import { Cluster } from "../../../ts-impl/src/testing/cluster.js";
import type { End } from "../../../ts-impl/src/testing/connections.js";
import { batchOf } from "../../../ts-impl/src/transport/frame-pipe.js";
import { readBatch } from "../../../ts-impl/src/wire/batch.js";
import { Frame, type Body } from "../../../ts-impl/src/wire/generated/frame.js";
import { Hello } from "../../../ts-impl/src/wire/generated/handshake.js";
import { TargetKind } from "../../../ts-impl/src/wire/generated/message.js";
import type { OfferedInput } from "../../../ts-impl/src/wire/generated/relocation.js";
import type { Dice } from "../dice.js";
import { encodeSenseless } from "../senseless.js";
import { prefixed } from "../specimen.js";
import { Violation, type Reach, type Round, type Target } from "../target.js";
import { Back, OBJECT_SERVER, Player, Room, WORDS } from "./application.js";
import { mutantBody, verifies } from "./mutant.js";
import { exchange, hello } from "./peer-frames.js";
import { Stage } from "./stage.js";

/** Makes objects on a host and crashes it. With their tokens, the rogue's moves pass the store and reach their cargo. */
async function orphans(cluster: Cluster): Promise<OfferedInput[]> {
  const { clock, store } = cluster;
  const tokens = new Map<string, string>();
  const open = store.open.bind(store);
  // The store tells nobody a token, so they are overheard.
  store.open = (options) => {
    const connection = open(options);
    return {
      ...connection,
      claim: (writer, claim) => (tokens.set(claim.id, claim.token), connection.claim(writer, claim)),
    };
  };
  const donor = await cluster.add("donor", OBJECT_SERVER);
  store.open = open;
  const owned: OfferedInput[] = [];
  for (let index = 0; index < 16; index++) {
    const id = `orphan ${index}`;
    const [kind, manager, contract] =
      index % 2 === 0 ? [TargetKind.Actor, donor.actors, Player] : [TargetKind.Spot, donor.spots, Room];
    const { ref } = await clock.until(manager.getOrCreate(contract, id));
    const { type: objectType, generation } = ref;
    owned.push({ kind, id, objectType, generation, token: tokens.get(id)!, stateVersion: 1, durable: false });
  }
  cluster.crash("donor");
  return owned;
}

class RoguePeer implements Round {
  callId = 0;
  serial = 1;
  private lanes: End[] = [];

  constructor(
    private readonly stage: Stage,
    readonly owned: readonly OfferedInput[],
    private readonly dice: Dice,
    private readonly note: (input: Uint8Array) => void,
  ) {}

  private get linked(): boolean {
    return this.lanes.length > 0 && this.lanes.every(({ isOpen }) => isOpen);
  }

  async play(): Promise<Reach> {
    const { dice, stage } = this;
    if (!this.linked && dice.oneIn(2)) await this.dial(true);
    if (!this.linked) await this.dial(false);
    if (!this.linked) throw new Violation("isolation", "the host no longer admits a sound Hello");
    this.serial++;
    if (dice.oneIn(4)) {
      stage.host
        .channel(Back)
        .ask(1)
        .catch(() => {});
      await stage.cluster.clock.advance(0);
    }

    const bodies = exchange(dice, this);
    const victim = dice.below(bodies.length);
    const batches = bodies.map((body, index) =>
      index === victim ? prefixed(mutantBody(dice, Frame, body), 8) : batchOf(body),
    );
    const whole = Buffer.concat(batches);
    this.note(whole);
    const usualLane = LANE_OF[bodies[0]!.type as Traffic["type"]] as number | undefined;
    const lane = this.lanes[usualLane === undefined || dice.oneIn(50) ? dice.below(2) : usualLane]!;
    for (const batch of dice.oneIn(4) ? [whole] : batches) {
      lane.send(batch);
      await stage.cluster.clock.advance(0);
    }
    await stage.settle();

    if (verifies(() => readBatch(whole, () => {}))) return this.linked ? "accepted" : "refused";
    if (this.linked) throw new Violation("isolation", "a malformed batch did not end its link");
    return "stopped";
  }

  close(): Promise<void> {
    return this.stage.close();
  }

  private async dial(senseless: boolean): Promise<void> {
    const { stage, dice } = this;
    const { clock } = stage.cluster;
    for (const lane of this.lanes) lane.close();
    await clock.advance(0);
    const sound = hello(BigInt(++this.serial));
    const value = senseless ? Hello.decode(encodeSenseless(dice, Hello.encode, sound, WORDS)) : sound;
    this.lanes = LANES.map((lane) => {
      const end: End = stage.dial(stage.host.mesh("world").endpoint, (batch) =>
        readBatch(batch, (body) => this.hear(end, body)),
      );
      const batch = batchOf({ type: "Hello", value: { ...value, lane } });
      this.note(batch);
      end.send(batch);
      return end;
    });
    await clock.advance(0);
  }

  private hear(lane: End, body: Body): void {
    if (body.type === "Accept") lane.send(batchOf({ type: "Confirm", value: {} }));
    else if (body.type === "Ping") lane.send(batchOf({ type: "Pong", value: body.value }));
    else if (body.type === "Routed" && body.value.callId !== 0) this.callId = body.value.callId;
  }
}

export const livePeer: Target = {
  inputs: 100_000,
  async open(dice, note) {
    const stage = new Stage(new Cluster(dice.below(2 ** 31)), dice);
    const owned = await orphans(stage.cluster);
    await stage.start();
    if (dice.oneIn(5)) await stage.relocate();
    return new RoguePeer(stage, owned, dice, note);
  },
};
