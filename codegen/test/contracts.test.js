import { join } from "node:path";
import { expect } from "chai";
import { generate } from "#codegen/generate.js";
import { fixture, folderWith, generateInto, moduleOf, modulesOf, schemaFile } from "./support/workspace.js";

const withService = (text) => `include "spotwire.fbs";\ntable T {}\nstruct S { a: int; }\n${text}`;

describe("an rpc_service", () => {
  it("becomes a contract with the tables' own codecs", async () => {
    const { monster, items, spotwire } = await modulesOf(fixture("monster.fbs"));
    const { Monster, Refusal, MonsterLair } = monster;
    expect(MonsterLair.name).to.equal("monsterLair");
    expect(MonsterLair.lifecycle).to.deep.equal({ create: Monster, join: items.Item, refusal: Refusal });
    const { spawnMonster, roar, count, ...others } = MonsterLair.methods;
    expect(spawnMonster).to.deep.equal({
      kind: "request",
      input: Monster,
      output: items.Item,
      refusal: Refusal,
    });
    expect(roar).to.deep.equal({ kind: "oneWay", input: Monster });
    expect(count).to.include({ input: spotwire.Empty, output: monster.game_legacy_Monster });
    expect(others).to.deep.equal({});
  });

  it("takes its name on the wire from an attribute, as text", async () => {
    const { A } = await moduleOf(
      withService(String.raw`rpc_service A (contract: "v2/\"é\"\n") { Go(T): T; }`),
    );
    expect(A.name).to.equal('v2/"é"\n');
  });

  it("leaves out a streaming method, and says so", async () => {
    const text = withService(
      'rpc_service A {\n Go(T): T (streaming: "none");\n Watch(T): T (streaming: "server"); }',
    );
    expect((await moduleOf(text)).A.methods).to.have.keys("go");
    const { warnings } = generate({ files: [schemaFile(text)], out: "" });
    expect(warnings.join()).to.match(/schema\.fbs:6: A\.Watch is left out .* streaming is not supported$/);
  });

  for (const [service, message] of [
    ['rpc_service A (create: "S") { Go(T): T; }', ':4: A refers to "S", which is not a table'],
    ['rpc_service A {\n Go(T): T (refusal: "Nope"); }', ':5: A.Go refers to "Nope"'],
    ['rpc_service A { Go(T): T (one_way, refusal: "T"); }', "a one-way method has no reply"],
    ['rpc_service A { Go(T): T (create: "T"); }', "it belongs on the service"],
    ["rpc_service A (one_way) { Go(T): T; }", "it belongs on a method"],
    ["rpc_service A { Then(T): T; }", "look like a promise"],
    ["rpc_service A { GoOn(T): T; go_on(T): T; }", 'are both "goOn" on the wire'],
    ['rpc_service A (contract: "") { Go(T): T; }', "must not be empty"],
    ['rpc_service A { Go(T): T; } rpc_service B (contract: "a") { Go(T): T; }', "is also that of A"],
  ]) {
    it(`is refused with: ${message}`, () => {
      expect(() => generateInto(schemaFile(withService(service)))).to.throw(message);
    });
  }

  it("is refused where its module could load before its tables", () => {
    const folder = folderWith({
      "a.fbs": 'include "b.fbs"; table A {} rpc_service S { Go(A): B; }',
      "b.fbs": "table B { a: A; }",
    });
    expect(() => generateInto(join(folder, "a.fbs"))).to.throw("move it to a file of its own");
  });
});
