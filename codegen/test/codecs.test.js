import { deepStrictEqual } from "node:assert";
import { expect } from "chai";
import { Builder } from "flatbuffers";
import { DecodeError, Reader, Writer } from "spotwire/codec";
import { fixture, moduleOf, modulesOf } from "./support/workspace.js";

describe("a generated codec", () => {
  let Monster, Item;
  before(async () => {
    const modules = await modulesOf(fixture("monster.fbs"));
    [Monster, Item] = [modules.monster.Monster, modules.items.Item];
  });
  const roundTrip = (fields) => Monster.decode(Monster.encode({ name: "a", ...fields }));
  const nested = (depth) => (depth === 1 ? { name: "" } : { name: "", minions: [nested(depth - 1)] });
  const vec = { x: 1, y: 2, z: 3 };
  const cell = (id) => ({ id, corners: [vec, vec], tag: Uint8Array.of(1, 2, 3) });

  it("fills in defaults exactly, even those that a binary schema drops", () => {
    const present = Object.entries(roundTrip({})).filter(([, value]) => value !== undefined);
    deepStrictEqual(Object.fromEntries(present), {
      ...{ name: "a", hitPoints: 100, mood: -1, abilities: 2n ** 63n + 1n, serial: 2n ** 64n - 1n },
      ...{ debt: -(2n ** 63n), speed: NaN, range: Infinity, tilt: -0, hostile: true },
    });
    expect(Item.decode(Item.encode({ name: "" })).weight).to.equal(Math.fround(0.1));
  });

  it("tells empty and zero from absent", () => {
    const empty = {
      name: "",
      age: 0,
      tilt: 0,
      blob: new Uint8Array(),
      titles: [],
      hoard: [],
      ancestor: { level: 0 },
    };
    const result = roundTrip(empty);
    for (const [field, value] of Object.entries(empty)) deepStrictEqual(result[field], value);
    expect(roundTrip({ age: null, titles: null })).to.include({ age: undefined, titles: undefined });
  });

  it("keeps strings exactly, on both sides of each fast path's limit", () => {
    const lengths = [0, 1, 23, 24, 25, 47, 48, 49, 5000];
    const titles = lengths.flatMap((length) =>
      ["", "\0", "é", "\ufeff", "😀"].flatMap((odd) => ["x".repeat(length) + odd, odd + "x".repeat(length)]),
    );
    deepStrictEqual(roundTrip({ titles }).titles, titles);
  });

  it("sorts keyed vectors as other languages search them, and leaves the input alone", () => {
    const bag = Object.freeze(["😀", "\uffff", "b", "B", ""].map((name) => ({ name })));
    const result = roundTrip({ bag, cells: [300, 2, 10].map(cell) });
    expect(result.bag.map((item) => item.name)).to.deep.equal(["", "B", "b", "\uffff", "😀"]);
    expect(result.cells).to.deep.equal([2, 10, 300].map(cell));
  });

  it("takes typed arrays and plain arrays alike", () => {
    const result = roundTrip({ path: Float32Array.of(1.5), blob: [1, 2] });
    deepStrictEqual([result.path, result.blob], [[1.5], Uint8Array.of(1, 2)]);
  });

  it("decodes [ubyte] as a view, and aligns a nested buffer", () => {
    for (const name of ["", "1234"]) {
      const bytes = Monster.encode({ name, sealed: Monster.encode({ name: "inner" }) });
      const { sealed } = Monster.decode(bytes);
      expect(sealed.buffer).to.equal(bytes.buffer);
      expect(sealed.byteOffset % 8).to.equal(0);
      expect(Monster.decode(sealed).name).to.equal("inner");
    }
  });

  it("gives bytes that hold nothing of any other message, and that later ones leave alone", () => {
    const first = Monster.encode({ name: "a".repeat(99) });
    Monster.encode({ name: "secret".repeat(50) });
    expect(() => Monster.encode({ name: "secret", titles: ["half written \ud800"] })).to.throw();
    expect(Monster.encode({ name: "a".repeat(99) })).to.deep.equal(first);
    expect(Monster.decode(first).name).to.equal("a".repeat(99));
    expect(first.byteOffset % 8).to.equal(0);
  });

  it("encodes a value whose getter encodes another", () => {
    const minion = {
      name: "b",
      get sealed() {
        return Monster.encode({ name: "c" });
      },
    };
    const result = roundTrip({ minions: [minion] });
    expect(
      [result.name, result.minions[0].name, Monster.decode(result.minions[0].sealed).name].join(""),
    ).to.equal("abc");
  });

  it("shares one vtable among like tables", () => {
    const size = (count) => Monster.encode({ name: "", bag: Array(count).fill({ name: "abc" }) }).length;
    // An offset, a table of one field, and a string.
    expect(size(101) - size(1)).to.equal(100 * (4 + 8 + 8));
  });

  describe("refuses to encode", () => {
    const cycle = { name: "" };
    cycle.minions = [cycle];
    for (const [fields, message] of [
      [{ name: undefined }, "Monster.name is missing"],
      [{ name: 5 }, "Monster.name must be a string, not 5"],
      [{ name: "\udc00" }, "Monster.name has a lone surrogate"],
      [{ hitPoints: 32768 }, "Monster.hitPoints must be an integer from -32768 to 32767, not 32768"],
      [{ hitPoints: 1.5 }, "Monster.hitPoints must be an integer"],
      [{ hitPoints: "1" }, "Monster.hitPoints must be an integer from -32768 to 32767, not a string"],
      [{ hitPoints: null }, "Monster.hitPoints must be an integer"],
      [{ age: -1 }, "Monster.age must be an integer from 0 to 4294967295, not -1"],
      [{ mood: 128 }, "Monster.mood must be an integer from -128 to 127"],
      [{ serial: 1 }, "Monster.serial must be a bigint"],
      [{ serial: 2n ** 64n }, "Monster.serial must be a bigint from 0"],
      [{ debt: 2n ** 63n }, "Monster.debt must be a bigint from -"],
      [{ range: 1e39 }, "Monster.range must be a number in the range of a 32-bit float"],
      [{ hostile: 0 }, "Monster.hostile must be true or false"],
      [{ pos: { x: 1, y: 2 } }, "Monster.pos.z is missing"],
      [{ blob: [1, 256] }, "Monster.blob[1] must be an integer from 0 to 255"],
      [{ blob: "text" }, "Monster.blob must be an array, not a string"],
      [{ titles: new Set(["a"]) }, "Monster.titles must be an array, not a Set"],
      [{ titles: ["a", undefined] }, "Monster.titles[1] is missing"],
      [{ cells: [{ ...cell(1), corners: [vec] }] }, "Monster.cells[0].corners must have 2 elements, not 1"],
      [{ bag: [{ name: "z", weight: "1" }, { name: "a" }] }, "Monster.bag[0].weight must be a number"],
      [{ bag: [{ name: "a" }, null] }, "Monster.bag[1] must be an object, not null"],
      [{ ancestor: [] }, "Monster.ancestor must be an object, not an array"],
      [{ ancestor: new Map([["level", 1]]) }, "Monster.ancestor must be an object, not a Map"],
      [{ ancestor: Promise.resolve({}) }, "Monster.ancestor must be an object, not a Promise"],
      [{ drop: { type: "Gold", value: 1 } }, 'Monster.drop.type must name a member of Loot, not "Gold"'],
      [{ drop: { type: "$unknown", tag: 9 } }, "Monster.drop.type is a member that this schema's Loot lacks"],
      [{ hoard: [{ type: "Note" }] }, "Monster.hoard[0].value is missing"],
      [{ minions: [{ name: "", minions: [{}] }] }, "Monster.minions[0].minions[0].name is missing"],
      [cycle, "is circular, or more than 128 tables deep"],
    ]) {
      it(`and says: ${message}`, () => expect(() => roundTrip(fields)).to.throw(TypeError, message));
    }
  });

  describe("when it decodes", () => {
    const refuses = (bytes, message) => expect(() => Monster.decode(bytes)).to.throw(DecodeError, message);
    const [NAME, TITLES, MINIONS] = [0, 16, 23];

    function built(make) {
      const builder = new Builder();
      const vector = (offsets) => {
        builder.startVector(4, offsets.length, 4);
        for (const offset of offsets) builder.addOffset(offset);
        return builder.endVector();
      };
      const name = builder.createString("a");
      const monster = (id, offset) => {
        builder.startObject(MINIONS + 1);
        builder.addFieldOffset(NAME, name, 0);
        builder.addFieldOffset(id, offset, 0);
        return builder.endObject();
      };
      builder.finish(make({ builder, vector, monster }), "MONS");
      return builder.asUint8Array();
    }
    const tower = (levels, width) =>
      built(({ vector, monster }) => {
        let top = monster(MINIONS, 0);
        for (let level = 1; level < levels; level++) top = monster(MINIONS, vector(Array(width).fill(top)));
        return top;
      });
    const sharedTitles = (count, length) =>
      built(({ builder, vector, monster }) =>
        monster(TITLES, vector(Array(count).fill(builder.createString("x".repeat(length))))),
      );

    it("refuses every truncation", () => {
      const bytes = Monster.encode({ name: "a", cells: [cell(1)], hoard: [{ type: "Note", value: "end" }] });
      for (let length = 0; length < bytes.length; length++)
        refuses(bytes.subarray(0, length), "invalid Monster");
    });

    it("refuses another type's buffer, and anything but bytes", () => {
      refuses(Item.encode({ name: "a" }), 'file identifier is not "MONS"');
      refuses(new ArrayBuffer(16), "must be a Uint8Array");
    });

    it("refuses a string that is not UTF-8, or has no end", () => {
      const bytes = Monster.encode({ name: "ab" });
      refuses(bytes.with(-2, 0xc3), "is not UTF-8");
      refuses(bytes.with(-1, 0x61), "does not end in a zero");
    });

    it("has the same depth limit as encoding", () => {
      expect(Monster.decode(Monster.encode(nested(128))).minions).to.have.length(1);
      expect(() => Monster.encode(nested(129))).to.throw("more than 128 tables deep");
      refuses(tower(129, 1), "nest more than 128 deep");
    });

    it("refuses a small buffer that stands for a huge value", () => {
      refuses(tower(100, 2), "refers to the same data too many times");
      refuses(sharedTitles(100_000, 100_000), "refers to the same data too many times");
    });

    it("accepts modest sharing", () => {
      expect(Monster.decode(tower(8, 2)).minions).to.have.length(2);
      expect(Monster.decode(sharedTitles(1000, 1000)).titles).to.have.length(1000);
    });

    it("accepts the densest buffers that share nothing", async () => {
      const { Dense } = await moduleOf(`table E {} struct B { b: bool; } union U { E, B }
        table Dense { tables: [E]; structs: [B]; unions: [U]; }`);
      const items = { tables: {}, structs: { b: true }, unions: { type: "E", value: {} } };
      for (const [field, item] of Object.entries(items)) {
        expect(Dense.decode(Dense.encode({ [field]: Array(300_000).fill(item) }))[field]).to.have.length(
          300_000,
        );
      }
    });
  });

  describe("in a batch", () => {
    it("pads each buffer to 8 bytes, inside its prefix", () => {
      const writer = new Writer();
      const names = Array.from({ length: 9 }, (_, length) => "x".repeat(length));
      for (const name of names) Monster.writeSizePrefixed(writer, { name });
      const batch = writer.take();
      const reader = new Reader(batch);
      const found = [];
      for (let offset = 0; offset < batch.length; offset += 4 + reader.sizeAt(offset)) {
        expect(offset % 8).to.equal(0);
        found.push(Monster.readSizePrefixed(reader, offset).name);
      }
      expect([found, batch.length % 8, writer.length]).to.deep.equal([names, 0, 0]);
    });

    it("leaves the writer as it was after a refusal", () => {
      const [clean, troubled] = [new Writer(), new Writer()];
      for (const writer of [clean, troubled]) Monster.writeSizePrefixed(writer, { name: "a" });
      const bad = { name: "x".repeat(5000), titles: ["ok", "nearly \ud800"] };
      expect(() => Monster.writeSizePrefixed(troubled, bad)).to.throw("titles[1]");
      for (const writer of [clean, troubled])
        Monster.writeSizePrefixed(writer, {
          name: "",
          blob: new Uint8Array(4900),
          cells: [cell(1), cell(2)],
        });
      expect(troubled.take()).to.deep.equal(clean.take());
    });

    it("reads nothing of the next buffer, and checks the prefix", () => {
      const writer = new Writer();
      for (const name of ["12345678", "next"]) Monster.writeSizePrefixed(writer, { name });
      const batch = writer.take();
      expect(() => Monster.readSizePrefixed(new Reader(batch.with(0, batch[0] - 8)), 0)).to.throw(
        DecodeError,
        "outside",
      );
      expect(() => new Reader(batch.with(1, 1)).sizeAt(0)).to.throw(DecodeError, "follow it");
      for (const offset of [-1, 0.5, NaN, batch.length - 3]) {
        expect(() => new Reader(batch).sizeAt(offset)).to.throw(DecodeError, "no size prefix");
      }
    });
  });

  it("reads newer data as an older reader, and older data as a newer one", async () => {
    const older = await moduleOf(
      "enum E: ubyte { A } table X {} union U { X } table T { e: E; u: U; us: [U]; }",
    );
    const newer = await moduleOf(`enum E: ubyte { A, B } table X { n: int = 7; } union U { X, Text: string }
      table T { e: E; u: U; us: [U]; added: string; }`);
    const [text, x] = [
      { type: "Text", value: "new" },
      { type: "X", value: { n: 1 } },
    ];
    const unknown = { type: "$unknown", tag: 2 };
    deepStrictEqual(
      older.T.decode(newer.T.encode({ e: newer.E.B, u: text, us: [text, undefined, x], added: "more" })),
      {
        e: 1,
        u: unknown,
        us: [unknown, undefined, { type: "X", value: {} }],
      },
    );
    expect(newer.T.decode(older.T.encode({ u: { type: "X", value: {} } })).u.value).to.deep.equal({ n: 7 });
  });
});
