import { expect } from "chai";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { serve } from "spotwire";
import { bySchema } from "#tools/operator/call/translation.js";
import { fixture, modulesOf } from "../../../codegen/test/support/workspace.js";
import { until } from "../../../ts-impl/test/support/hosts.js";
import { deployment, scratch } from "./support.js";

const MONSTER = fixture("monster.fbs");

describe("spotwire call --schema", () => {
  it("takes and prints JSON for a contract that runs on generated codecs", async () => {
    const file = join(scratch(), "lair.fbs");
    copyFileSync(fixture("shared/items.fbs"), join(file, "../items.fbs"));
    writeFileSync(
      file,
      `include "items.fbs"; include "spotwire.fbs";
       union Loot { Item: game.items.Item }
       table Monster { name: string; serial_number: ulong; drop: Loot; }
       table Refusal { reason: string; }
       rpc_service Lair {
         Spawn(Monster): game.items.Item (refusal: "Refusal");
         Give(game.items.Item): spotwire.Empty (one_way);
       }
       root_type Monster; file_identifier "LAIR";`,
    );
    const heard = [];
    const lair = serve((await modulesOf(file)).lair.Lair, {
      spawn: (ctx, { name, serialNumber, drop }) =>
        drop
          ? { name: `${name} ${serialNumber}`, weight: drop.value.weight }
          : ctx.reject("no", { reason: "poor" }),
      give: (ctx, { name }) => heard.push(name),
    });
    const site = await deployment();
    await site.host({ meshes: [{ name: "world", channels: [lair] }] });
    const call = (...args) => site.run("call", "channel", "lair", ...args);
    const monster =
      '{"name":"é😀","serial_number":18446744073709551614,"drop_type":"Item","drop":{"name":"","weight":2.5}}';
    const [spawned, refused, given, bare] = await Promise.all([
      call("spawn", monster, "--schema", file),
      call("spawn", "--schema", file),
      call("give", '{"name": "c"}', "--schema", file),
      call("spawn"),
    ]);
    expect(spawned.stderr).to.equal("");
    expect(JSON.parse(spawned.stdout)).to.deep.equal({ name: "é😀 18446744073709551614", weight: 2.5 });
    expect(refused.stderr).to.match(/^spotwire: Rejected: no\ndetail: \{\s*"reason": "poor"\s*\}\n$/);
    expect([given.status, await until(() => heard[0])]).to.deep.equal([0, "c"]);
    expect(bare.stderr).to.match(/TypeMismatch.*\nGive its schema with --schema/);
  });

  it("reads back what it prints, with numbers that JSON lacks, from a schema with a BOM and CRLF", () => {
    const file = join(scratch(), "echo.fbs");
    const table = "table T { a: float = nan; b: double = -inf; text: string; }";
    writeFileSync(file, `\ufeff${table}\r\nrpc_service Echo { Echo(T): T; }\r\n`);
    const { encode, decode } = bySchema(file, [], "echo", "echo");
    const text = 'a \\" nan';
    const printed = decode(encode(JSON.stringify({ text })), "output");
    expect(JSON.parse(printed)).to.deep.equal({ a: "nan", b: "-inf", text });
    expect(decode(encode(printed), "output")).to.equal(printed);
    expect(() => decode({ format: "flatbuffers", bytes: new Uint8Array() }, "output")).to.throw(
      "cannot convert the reply (T)",
    );
  });

  it("names what does not fit the schema", () => {
    expect(() => bySchema(MONSTER, [], "lair", "roar")).to.throw("no contract lair; it has: monsterLair");
    expect(() => bySchema(MONSTER, [], "monsterLair", "Roar")).to.throw("it has: count, roar, spawnMonster");
    const { encode } = bySchema(MONSTER, [], "monsterLair", "roar");
    expect(() => encode('{"name": "a", "hitPoints": 1}')).to.throw(
      /payload \(game.Monster\): .*unknown field: hitPoints/,
    );
    expect(() => encode("")).to.throw("required field is missing: name");
    expect(() => encode("[]")).to.throw("must be an object");
  });
});
