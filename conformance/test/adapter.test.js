import { expect } from "chai";
import { Adapter } from "#conformance/runner/adapter.js";
import { fake } from "./support/helpers.js";

describe("the wait for an adapter's hello", () => {
  async function outcome(command, ...limits) {
    const adapter = new Adapter(command);
    const message = await adapter.hello(...limits).catch((error) => error.message);
    await adapter.stop();
    return message;
  }

  it("ends when an adapter never speaks", async () => {
    expect(await outcome(["sleep", "1000"], 10)).to.equal("the adapter did not answer hello within 0.01 s");
  });

  it("has another limit for one that says it is starting", async () => {
    expect(await outcome(fake("installing"), 50_000, 20)).to.match(/within 0.02 s$/);
  });
});
