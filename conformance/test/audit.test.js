import { expect } from "chai";
import { Audit } from "#conformance/runner/peer/audit.js";
import { readBatch, writeFrame } from "#conformance/runner/peer/batch.js";

describe("the audit of a host's frames", () => {
  const introduction = { mesh: "m", node: { rid: "a" }, limits: { window_bytes: 100 } };
  const accept = writeFrame("Accept", introduction);
  const routed = (bytes = 0) =>
    writeFrame("Routed", { target: "t", packet: "p", payload: "AAAA".repeat(bytes / 3) });
  const ping = (id) => writeFrame("Ping", { id });

  function audit(lane, frames) {
    const auditor = new Audit("acceptor");
    auditor.fromPeer(readBatch(writeFrame("Hello", introduction))[0]);
    for (const frame of auditor.read([Buffer.concat(frames)])) auditor.fromHost(lane, frame);
  }

  it("lets a correct host be", () => {
    expect(() =>
      audit("Application", [ping(0), accept, routed(), writeFrame("Goodbye", {}), ping(0)]),
    ).not.to.throw();
  });

  for (const [rule, what, lane, frames] of [
    ["FR-4", "a cut frame", "Application", [accept.subarray(0, -1)]],
    ["FR-5", "a batch that goes on after 32 KiB", "Application", [accept, routed(33_000), ping(0)]],
    ["FR-10", "a frame on the wrong lane", "Completion", [accept, routed()]],
    ["HS-8", "a Ping before Accept", "Application", [ping(1)]],
    ["HS-8", "a second Accept", "Application", [accept, accept]],
    ["HS-12", "a frame after Reject", "Application", [writeFrame("Reject", {}), accept]],
    ["SD-8", "a frame after Goodbye", "Application", [accept, writeFrame("Goodbye", {}), ping(1)]],
    ["FC-2", "a call with no credit", "Application", [accept, routed(), routed()]],
    ["FC-3", "Credit that was not due", "Completion", [accept, writeFrame("Credit", { bytes: 1 })]],
  ]) {
    it(`finds ${what}`, () => expect(() => audit(lane, frames)).to.throw(rule));
  }

  it("finds a message of two parts", () => {
    expect(() => new Audit("acceptor").read([accept, accept])).to.throw("FR-2");
  });
});
