import { expect } from "chai";
import { ConfigError, contract, generateTrustProfile, request, serve, serveNode } from "spotwire";
import { Echo, faultsOf, makeHost, serveEcho } from "../support/hosts.js";

const meshFaults = (mesh) => faultsOf({ meshes: [{ name: "world", ...mesh }] });

describe("configuration", () => {
  it("lists every fault, of shape and of meaning, with its path", () => {
    const faults = faultsOf({
      timeouts: { sendMs: "1s", pingMs: 20_000 },
      limit: {},
      interceptors: { incoming: [7] },
      meshes: [
        {
          name: "world",
          listen: "localhost:80",
          peers: ["tcp://127.0.0.1", { rid: "" }],
          channels: [serveEcho({}, { weight: -1 })],
        },
        {
          name: "world",
          rid: "é".repeat(128),
          ridPrefix: "no spaces",
          channels: [Echo, serve(contract("x", Echo.methods), {})],
        },
        null,
      ],
    });
    expect(faults).to.have.all.keys(
      "limit",
      "timeouts.sendMs",
      "timeouts.deadMs",
      "interceptors.incoming[0]",
      "meshes[0].listen",
      "meshes[0].peers[0]",
      "meshes[0].peers[1].endpoint",
      "meshes[0].peers[1].rid",
      "meshes[0].channels[0].weight",
      "meshes[1].name",
      "meshes[1].rid",
      "meshes[1].ridPrefix",
      "meshes[1].channels[0]",
      "meshes[1].channels[1].echo",
      "meshes[1].channels[1].note",
      "meshes[2]",
    );
    expect(faults.limit).to.contain("limits");
    expect(faults["meshes[1].channels[0]"]).to.equal('"echo" is already at meshes[0].channels[0]');
    expect(faults["meshes[1].rid"]).to.contain("256 bytes");
  });

  it("gives a ConfigError, and no other, for a wrong type anywhere", () => {
    const fields = [
      "name",
      "rid",
      "listen",
      "advertise",
      "peers",
      "channels",
      "nodeServices",
      "trust",
      "insecure",
    ];
    for (const wrong of [null, 7, [null], [[]]]) {
      expect(faultsOf(wrong)).not.to.be.empty;
      for (const field of fields) expect(meshFaults({ [field]: wrong }), field).not.to.be.empty;
      for (const field of ["logger", "timeouts", "limits", "interceptors", "propagateMetadata"]) {
        expect(faultsOf({ meshes: [{ name: "world" }], [field]: wrong }), field).not.to.be.empty;
      }
    }
  });

  it("keeps channels and node services in their own lists", () => {
    const handlers = { echo() {}, note() {} };
    expect(
      meshFaults({ channels: [serveNode(Echo, handlers)], nodeServices: [serveEcho()] }),
    ).to.have.all.keys("meshes[0].channels[0]", "meshes[0].nodeServices[0]");
  });

  it("allows an address beyond loopback only with trust, or insecure spelled out", () => {
    // These hosts are never started, so nothing is bound or dialed.
    const open = {
      listen: "tcp://*:7000",
      advertise: "tcp://a.example:7000",
      peers: ["tcp://b.example:7000"],
    };
    expect(meshFaults(open)).to.have.all.keys(
      "meshes[0].listen",
      "meshes[0].advertise",
      "meshes[0].peers[0]",
    );
    expect(meshFaults({ ...open, insecure: true })).to.be.empty;
    expect(meshFaults({ ...open, trust: generateTrustProfile("prod") })).to.be.empty;
    expect(meshFaults({ peers: ["tcp://127.example:1"] })).not.to.be.empty;
    expect(() =>
      makeHost({ meshes: [{ name: "world" }] })
        .mesh("world")
        .connect("tcp://b.example:1"),
    ).to.throw(ConfigError, "trust");
  });

  it("never advertises a wildcard", () => {
    for (const wildcard of ["tcp://*:1", "tcp://0.0.0.0:1", "tcp://[::]:1"]) {
      expect(meshFaults({ insecure: true, listen: wildcard })["meshes[0].advertise"]).to.contain("required");
      expect(meshFaults({ insecure: true, advertise: wildcard })["meshes[0].advertise"]).to.contain(
        "others can dial",
      );
    }
  });

  it("checks keys, and never repeats a secret one", () => {
    const [one, other] = [generateTrustProfile("a"), generateTrustProfile("a")];
    const peers = [{ endpoint: "tcp://127.0.0.1:1", publicKey: one.publicKey }];
    const faults = meshFaults({
      trust: { ...one, publicKey: other.publicKey, allow: ["#".repeat(40)] },
      peers,
    });
    expect(faults).to.have.all.keys(
      "meshes[0].trust.publicKey",
      "meshes[0].trust.allow[0]",
      "meshes[0].peers[0].publicKey",
    );
    const cut = meshFaults({ trust: { ...one, secretKey: one.secretKey.slice(1) } });
    expect(cut["meshes[0].trust.secretKey"]).to.contain("40 Z85").and.not.contain(one.secretKey.slice(1));
  });

  it("refuses a contract that could not work", () => {
    expect(() => contract("", { then: request(), plain: {} })).to.throw(
      ConfigError,
      /name: .*\n.*methods.then: .*\n.*methods.plain/,
    );
  });
});
