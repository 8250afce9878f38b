import { randomUUID } from "node:crypto";
import { NodeInfo } from "#runtime/wire/generated/handshake.js";

const key = (name) => `spotwire:{game}:${name}`;
const joined = (...parts) => Buffer.from(parts.join("\xff"), "latin1");

/** Writes the records of many hosts and Actors as ST-2 lays them out, which is far quicker than running them. */
export async function writeCrowd(redis, hosts, actors) {
  const each = actors / hosts;
  for (let index = 0; index < hosts; index++) {
    const [lease, rid] = [randomUUID(), `game-${randomUUID()}`];
    const placement = { weight: 100, actorLimit: each * (1 + (index % 5)), types: [{ name: "player" }] };
    const endpoint = "tcp://records-only.invalid:7000";
    const channels = [{ name: "lobby", weight: 100 }];
    const info = { rid, state: 1, role: 2, machine: `pod-${index}`, endpoint, channels, placement };
    await redis
      .pipeline()
      .zadd(key("leases"), Date.now() + 3_600_000, lease)
      .hset(key("publishers"), joined("node", "world", rid), lease)
      .hset(key("descriptors"), joined("node", "world", rid), Buffer.from(NodeInfo.encode(info)))
      .hset(
        key("usage"),
        joined("world", rid, "actor", ""),
        each,
        joined("world", rid, "actor", "player"),
        each,
      )
      .eval(
        `for n = ARGV[3], ARGV[4], ARGV[5] do
           local id = string.format("Player-%06d", n)
           redis.call("HSET", ARGV[6] .. id, "lease", ARGV[1], "token", id, "state", "ready", "type", "player",
             "generation", "1", "mesh", "world", "rid", ARGV[2])
           redis.call("ZADD", KEYS[1], 0, "actor\\255player\\255" .. id)
           redis.call("ZADD", KEYS[2], 0, ARGV[1] .. "\\255actor\\255" .. id .. "\\255own")
         end`,
        ...[2, key("ready"), key("held"), lease, rid, index, actors - 1, hosts, key("object:actor:")],
      )
      .exec();
  }
}
