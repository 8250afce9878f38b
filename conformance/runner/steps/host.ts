// The verbs of a host. Every op of spec/adapter.md is one; those here add defaults or read events.
import type { Fields } from "../../frame-json.js";
import { Refusal } from "../failures.js";
import { demand, matches } from "../patterns.js";
import { hasSchema } from "../schemas.js";
import { valueAt, withDefaults } from "../templates.js";
import { CHANNEL, CONTRACT, EVENTS, MESH, objectOf, startOf, typeOf, withEndpoint } from "./defaults.js";
import type { Stage, Verbs } from "./step.js";
import { tapVerbs } from "./store.js";

/** What HS-1 adds to a prefix. */
const UUID = /-[\da-f-]{36}$/;

interface Snapshot {
  nodes: { peers: { rid: string }[] }[];
}

async function ask({ scene, subject: host, signal }: Stage, op: string, fields?: Fields): Promise<Fields> {
  // Polling would crowd everything else out of the transcript.
  const record = op === "snapshot" ? () => {} : scene.record.bind(scene);
  // The URL of the store may hold a password.
  record(`${host}.${op}`, { ...fields, store: valueAt(fields, "store.namespace") });
  try {
    const result = await scene.adapterOf(host).ask({ op, host, ...fields }, signal);
    record(`${host}.${op} gives`, result);
    return result;
  } catch (error) {
    if (error instanceof Refusal) record(`${host}.${op} fails`, error.error);
    // Nothing can follow an invalid answer, even in a step that no other awaits.
    else scene.fail(error);
    throw error;
  }
}

function targetOf(given: Fields): Fields {
  if ("rid" in given) return { mesh: MESH, contract: CONTRACT };
  if ("multicast" in given || "fanout" in given) return {};
  return typeOf(given) ? { type: typeOf(given) } : { channel: CHANNEL };
}

function call(stage: Stage, given: Fields = {}): Promise<Fields> {
  return ask(
    stage,
    "call",
    withDefaults({ ...targetOf(given), packet: given.one_way ? "tell" : "run" }, given),
  );
}

/** A verb for an op of the managers. It takes `{ actor: id }` or the like. */
function manage(op: string): Verbs[string] {
  return (stage, given: Fields) => {
    const { kind, id, type } = objectOf(given);
    const rest = { ...given, actor: null, spot: null, instance: null };
    return ask(stage, op, withDefaults(withDefaults({ kind, type }, { object: id }), rest));
  };
}

function eventsOf({ scene, subject }: Stage, pattern: Fields): Fields[] {
  return scene.events.filter((event) => event.host === subject && matches(event, pattern));
}

const verbs: Verbs = {
  ...tapVerbs,
  ...Object.fromEntries(["create", "get_or_create", "find", "list", "destroy"].map((op) => [op, manage(op)])),
  async start(stage, given: Fields = {}) {
    const snapshot = await ask(stage, "start", await startOf(stage, given));
    const first = valueAt(snapshot, "nodes.0") ?? valueAt(snapshot, "publishers.0");
    stage.scene.names[stage.subject] = { ...(first as Fields), gateway: snapshot.gateway };
    return snapshot;
  },
  connect: (stage, to: Fields) => ask(stage, "connect", { mesh: MESH, ...withEndpoint(stage.scene, to) }),
  disconnect: (stage, to: Fields) =>
    ask(stage, "disconnect", { mesh: MESH, ...withEndpoint(stage.scene, to) }),
  call,
  tell: (stage, given: Fields) => call(stage, { one_way: true, ...given }),
  multicast: (stage, given: Fields) =>
    call(stage, { one_way: true, multicast: EVENTS, topic: "zone", ...given }),
  publish: (stage, given: Fields) => call(stage, { one_way: true, fanout: EVENTS, ...given }),
  set_placement_weight: (stage, weight: number) => ask(stage, "set_placement_weight", { mesh: MESH, weight }),
  open: (stage, gate: string) => ask(stage, "open", { gate }),

  is: (stage, pattern: Fields) =>
    stage.scene.eventually(async () => demand(await ask(stage, "snapshot"), pattern, "the snapshot")),

  knows(stage, peers: Fields) {
    const expected = Object.entries(peers).map(([rid, peer]) => [
      rid,
      typeof peer === "string" ? { state: peer } : peer,
    ]);
    return stage.scene.eventually(async () => {
      const { nodes } = (await ask(stage, "snapshot")) as unknown as Snapshot;
      const actual = nodes.flatMap((node) => node.peers).map((peer) => [peer.rid.replace(UUID, ""), peer]);
      demand(Object.fromEntries(actual), Object.fromEntries(expected), "the set of peers");
    });
  },

  saw: (stage, pattern: Fields) => stage.scene.until(() => eventsOf(stage, pattern)[0]),

  async events(stage, pattern: Fields) {
    await stage.scene.adapterOf(stage.subject).ask({ op: "sync" });
    return eventsOf(stage, pattern);
  },

  async handled(stage, tags: unknown[]) {
    const started = (): unknown[] =>
      eventsOf(stage, { event: "handled" }).map((event) => valueAt(event, "json.tag"));
    const check = (): void => demand(started(), tags, "the list of handlers that started");
    await stage.scene.eventually(() => started().length >= tags.length || check());
    await stage.scene.adapterOf(stage.subject).ask({ op: "sync" });
    check();
  },
};

export function hostVerb(name: string): Verbs[string] | undefined {
  const isOp = hasSchema(`adapter.json#/$defs/ops/$defs/${name}`);
  return verbs[name] ?? (isOp ? (stage, fields: Fields) => ask(stage, name, fields) : undefined);
}
