import { deepStrictEqual } from "node:assert";
import { Builder, ByteBuffer } from "flatbuffers";
import protobuf from "protobufjs";
import { Reader, Writer, type TableCodec } from "spotwire/codec";
import { generatedBy } from "../generated-code.js";
import { message } from "../message.js";
import { backToBack } from "../trials.js";
import type { Trial, Workload } from "../workload.js";

const BATCH_BYTES = 8 * 1024;

type Fields = Record<string, unknown>;

/** The classes that flatc makes: `X` reads a buffer, and `XT` is its object. */
type FlatcClasses = Record<string, new () => Fields & { pack(builder: Builder): number }>;
type FlatcRoot = Record<string, (buffer: ByteBuffer) => { unpack(): Fields }>;

/** One message, in each system's terms. */
interface Sample {
  summary: string;
  schema: string;
  table: string;
  proto: string;
  /** A number field that differs in each operation. */
  counter: string;
  /** `bytes` gives a payload the form that a system wants; `as` does so for an object. */
  make(bytes: (text: string) => unknown, as: (type: string, fields: Fields) => Fields): Fields;
}

const plain = (_: string, fields: Fields): Fields => fields;

/** What came back, cut down to the fields that were sent: decoders add their own defaults. */
function project(got: unknown, sent: unknown): unknown {
  if (typeof sent !== "object" || sent === null) return got;
  if (Array.isArray(sent) || sent instanceof Uint8Array) {
    return Array.from(got as unknown[], (item, index) => project(item, sent[index]));
  }
  const fields = Object.entries(sent);
  return Object.fromEntries(fields.map(([name, value]) => [name, project((got as Fields)[name], value)]));
}

const numbered = (count: number): number => 1_000_000 + (count % 9_000_000);

/** Checks every field once a round, which would cost more than the work itself if done each time. */
function checked(value: Fields, thereAndBack: (value: Fields) => Fields, trial: Trial): Trial {
  return (ms) => {
    deepStrictEqual(project(thereAndBack(value), value), project(value, value));
    return trial(ms);
  };
}

function roundTrips({ counter }: Sample, value: Fields, thereAndBack: (value: Fields) => Fields): Trial {
  let count = 0;
  const trial = backToBack(() => {
    value[counter] = numbered(count++);
    if (thereAndBack(value)[counter] !== value[counter]) throw new Error(`${counter} came back changed`);
  });
  return checked(value, thereAndBack, trial);
}

/** The way in which the runtime handles frames: one buffer for each batch, not for each message. */
function inBatches({ counter }: Sample, value: Fields, codec: TableCodec<Fields, Fields>): Trial {
  const writer = new Writer();
  let [written, read] = [0, 0];
  const trial = backToBack(() => {
    value[counter] = numbered(written++);
    codec.writeSizePrefixed(writer, value);
    if (writer.length <= BATCH_BYTES) return;
    const reader = new Reader(writer.take());
    for (let at = 0; read < written; at += 4 + reader.sizeAt(at)) {
      if (codec.readSizePrefixed(reader, at)[counter] !== numbered(read++))
        throw new Error(`${counter} came back changed`);
    }
  });
  const once = (): Fields => {
    const single = new Writer();
    codec.writeSizePrefixed(single, value);
    return codec.readSizePrefixed(new Reader(single.take()), 0);
  };
  return checked(value, once, trial);
}

function codecWorkload(sample: Sample): Workload {
  const { summary, schema, table } = sample;
  const binary = (): Fields => sample.make((text) => Buffer.from(text), plain);
  const ours = async (): Promise<TableCodec<Fields, Fields>> =>
    (await generatedBy<Record<string, TableCodec<Fields, Fields>>>("spotwire", schema))[table]!;
  return {
    summary,
    unit: "round trips/s",
    systems: {
      spotwire: {
        programs: ["flatc"],
        async prepare() {
          const { encode, decode } = await ours();
          return roundTrips(sample, binary(), (value) => decode(encode(value)));
        },
      },
      "spotwire-batch": {
        programs: ["flatc"],
        prepare: async () => inBatches(sample, binary(), await ours()),
      },
      flatc: {
        programs: ["flatc"],
        async prepare() {
          const classes = await generatedBy<FlatcClasses>("flatc", schema);
          const object = sample.make(
            (text) => [...Buffer.from(text)],
            (type, fields) => Object.assign(new classes[`${type}T`]!(), fields),
          ) as InstanceType<FlatcClasses[string]>;
          const rootOf = (classes[table] as unknown as FlatcRoot)[`getRootAs${table}`]!;
          // One builder serves every message. Its bytes are copied out, since the next message overwrites them.
          const builder = new Builder();
          return roundTrips(sample, object, () => {
            builder.clear();
            builder.finish(object.pack(builder));
            return rootOf(new ByteBuffer(builder.asUint8Array().slice())).unpack();
          });
        },
      },
      json: {
        prepare: () =>
          roundTrips(
            sample,
            sample.make((text) => text, plain),
            (value) => JSON.parse(Buffer.from(JSON.stringify(value)).toString()) as Fields,
          ),
      },
      protobufjs: {
        prepare() {
          const type = protobuf.parse(`syntax = "proto3"; ${sample.proto}`).root.lookupType(table);
          return roundTrips(
            sample,
            binary(),
            (value) => type.decode(type.encode(value).finish()) as unknown as Fields,
          );
        },
      },
    },
  };
}

export const routedFrame = codecWorkload({
  summary: "a routed frame's fields, to bytes and back",
  schema: "schemas/wire/message.fbs",
  table: "Routed",
  proto: `message Routed {
    uint32 call_id = 1; uint32 time_left_ms = 2; uint32 kind = 3; uint32 format = 4;
    string target = 5; string packet = 6; bytes payload = 7;
  }`,
  counter: "callId",
  make: (bytes, as) =>
    as("Routed", {
      callId: 1,
      timeLeftMs: 30_000,
      kind: 2,
      format: 1,
      target: "room-4217",
      packet: "move",
      payload: bytes(JSON.stringify(message(0))),
    }),
});

export const nestedMessage = codecWorkload({
  summary: "100 players with 5 items each, to bytes and back",
  schema: "tools/bench/schemas/world.fbs",
  table: "World",
  proto: `message Position { float x = 1; float y = 2; float z = 3; }
    message Item { uint32 id = 1; string name = 2; uint32 count = 3; }
    message Player {
      uint32 id = 1; string name = 2; bool online = 3; Position position = 4;
      repeated sint32 scores = 5; repeated Item items = 6;
    }
    message World { uint32 tick = 1; repeated Player players = 2; }`,
  counter: "tick",
  make: (_, as) =>
    as("World", {
      tick: 1,
      players: Array.from({ length: 100 }, (_, player) =>
        as("Player", {
          id: 1000 + player,
          name: `player-${player}`,
          online: player % 4 !== 0,
          position: as("Position", { x: player * 1.25, y: 40.5 - player, z: 0.75 }),
          scores: Array.from({ length: 8 }, (_, game) => player * 37 - game * 101),
          items: Array.from({ length: 5 }, (_, item) =>
            as("Item", { id: 5 * player + item, name: `item-${player}-${item}`, count: 1 + item }),
          ),
        }),
      ),
    }),
});
