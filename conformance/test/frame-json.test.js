import { expect } from "chai";
import { withSchemaDefaults } from "#conformance/frame-json.js";
import { readBatch, writeFrame } from "#conformance/runner/peer/batch.js";

describe("frames as JSON", () => {
  it("fills in defaults at every depth, and keeps what is given", () => {
    const { Update } = withSchemaDefaults({ Update: { revision: "2", channels: [{ name: "a" }] } });
    expect(Update).to.include({ generation: "0", revision: "2", state: "Preparing" });
    expect(Update.channels[0]).to.include({ name: "a", weight: 0, events_only: false });
  });

  it("has the defaults that the codec reads", () => {
    const node = { rid: "a", placement: { types: [{ name: "t" }] } };
    // A field that a table lacks is not written.
    const required = { mesh: "m", node, limits: {}, target: "t", packet: "p", channel: "c", topic: "t" };
    const kinds = ["Hello", "Routed", "Multicast", "Beacon"];
    for (const kind of kinds) {
      const [{ fields }] = readBatch(writeFrame(kind, required));
      const given = Object.fromEntries(Object.entries(required).filter(([name]) => name in fields));
      expect(JSON.parse(JSON.stringify({ [kind]: fields }))).to.deep.equal(
        withSchemaDefaults({ [kind]: given }),
      );
    }
  });
});
