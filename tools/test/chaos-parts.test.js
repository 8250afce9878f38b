import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect } from "chai";
import { Proxies } from "#tools/chaos/proxies.js";
import { replay } from "#tools/chaos/replay.js";
import { until } from "#tools/until.js";

describe("the replay of journals", () => {
  const [first, second] = ["h1", "h2"].map((host, number) => ({ key: "actor a", host, number }));
  const up = (at, incarnation) => ({ at, type: "up", incarnation });
  const held = (at, until) => ({ at, type: "leaseHeld", host: "h1", until });
  const failed = (...entries) => replay(entries).violations.map(({ check }) => check);

  it("lets an object come up elsewhere once its host has no lease, and not before", () => {
    expect(failed(up(50, second), up(1, first), held(0, 40))).to.be.empty;
    expect(failed(up(50, second), up(1, first), held(0, 60))).to.deep.equal(["one owner"]);
  });

  it("finds a turn that starts after its successor's", () => {
    expect(failed(up(1, first), { at: 60, type: "turn", incarnation: first }, up(50, second))).to.deep.equal([
      "one owner",
    ]);
  });

  it("excuses a late message only if a link broke after it was sent", () => {
    const handle = (at, number) => ({
      at,
      type: "handle",
      incarnation: first,
      message: { sender: "h2", number, sentAt: number },
    });
    const swapped = [up(1, first), handle(30, 20), handle(40, 10)];
    expect(failed(...swapped, { at: 15, type: "linkBroke" })).to.be.empty;
    expect(failed(...swapped, { at: 5, type: "linkBroke" })).to.deep.equal(["order"]);
  });

  it("finds an acknowledged write that is gone, unless the store has lost data", () => {
    const gone = [
      { at: 2, type: "acknowledged", key: "actor a", write: { number: 7, position: 0, began: 7, ended: 8 } },
      { at: 9, type: "list", key: "actor a", list: [] },
    ];
    expect(failed(...gone)).to.deep.equal(["linearizable"]);
    expect(failed(...gone, { at: 5, type: "dataLost" })).to.be.empty;
  });
});

describe("the proxies", () => {
  let proxies, server, door, heard;

  beforeEach(async () => {
    proxies = new Proxies();
    heard = [];
    server = createServer((socket) => {
      socket.on("error", () => {}).on("end", () => heard.push("end"));
      socket.on("data", (chunk) => heard.push(String(chunk).split("-")[0]));
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    door = await proxies.door("h0", undefined, server.address().port);
  });
  afterEach(() => (proxies.close(), server.close()));

  const hello = (name) => `${name}-${crypto.randomUUID()} h0-${crypto.randomUUID()}`;
  const dial = () =>
    connect(door.port, "127.0.0.1")
      .on("error", () => {})
      .resume();

  it("holds what one host sends, and its close, until the link heals", async () => {
    const heal = proxies.partition(["h1"], ["h0"], "silence", true);
    await once(dial().end(hello("h1")), "close");
    dial().write(hello("h2"));
    await until("h2 is heard", () => heard.includes("h2"));
    expect(heard).to.deep.equal(["h2"]);
    heal();
    await until("h1's close is heard", () => heard.includes("end"));
    expect(heard).to.deep.equal(["h2", "h1", "end"]);
  });

  it("resets a connection that is open, and one that comes later", async () => {
    const open = dial();
    open.write(hello("h1"));
    await until("h1 is heard", () => heard.includes("h1"));
    proxies.partition(["h0"], ["h1"], "reset");
    const later = dial();
    later.write(hello("h1"));
    await until("both have closed", () => open.closed && later.closed && proxies.meshConnections === 0);
    expect(heard.filter((word) => word === "h1")).to.have.length(1);
  });
});
