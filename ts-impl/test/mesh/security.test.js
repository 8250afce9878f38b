import { expect } from "chai";
import { generateTrustProfile } from "spotwire";
import { Echo, endpointOf, eventsOf, peersOf, serveEcho, startHost, until } from "../support/hosts.js";
import { startForwarder } from "../support/processes.js";

const [first, second] = [generateTrustProfile("prod"), generateTrustProfile("prod")];
const allowing = (trust, other) => ({ ...trust, allow: [other.publicKey] });

async function refusalOf(serverTrust, trust, publicKey) {
  const server = await startHost({ trust: serverTrust });
  const client = await startHost({ trust, peers: [{ endpoint: endpointOf(server), publicKey }] });
  const { message } = await until(() => eventsOf(client, "linkFailed")[0]);
  expect([...peersOf(server), ...peersOf(client)]).to.be.empty;
  return message;
}

describe("trust profiles", () => {
  for (const [trust, visible] of [
    [first, false],
    [undefined, true],
  ]) {
    it(`${visible ? "shows" : "hides"} payloads on the wire ${trust ? "with" : "without"} one`, async () => {
      const server = await startHost({ trust, channels: [serveEcho()] });
      const forwarder = await startForwarder(() => Number(new URL(endpointOf(server)).port));
      const client = await startHost({ trust, channels: [Echo], peers: [forwarder.endpoint] });
      let seen = "";
      for (const { near } of forwarder.pairs) near.on("data", (chunk) => (seen += chunk.toString("latin1")));
      expect(await client.channel(Echo).echo("top secret")).to.equal("top secret");
      expect(seen).not.to.equal("");
      expect(seen.includes("top secret")).to.equal(visible);
    });
  }

  it("joins nodes with different keys that allow each other", async () => {
    const server = await startHost({ trust: allowing(first, second), channels: [serveEcho()] });
    const peers = [{ endpoint: endpointOf(server), publicKey: first.publicKey }];
    const client = await startHost({ trust: allowing(second, first), channels: [Echo], peers });
    expect(await client.channel(Echo).echo(1)).to.equal(1);
  });

  it("keeps out a node that knows the server's key but is not allowed", async () => {
    expect(await refusalOf(first, allowing(second, first), first.publicKey)).to.contain("trust.allow");
  });

  it("does not admit the keys of a host that stopped earlier", async () => {
    await (await startHost({ trust: allowing(first, second) })).shutdown();
    expect(await refusalOf(first, allowing(second, first), first.publicKey)).to.contain("trust.allow");
  });

  it("names the cause of a wrong server key, a missing profile or another profile's name", async () => {
    expect(await refusalOf(allowing(first, second), second)).to.contain("another public key");
    expect(await refusalOf(first, undefined)).to.contain("requires a trust profile");
    expect(await refusalOf(undefined, first)).to.contain("no trust profile");
    expect(await refusalOf(first, { ...first, name: "staging" })).to.contain("different names");
  });
});
