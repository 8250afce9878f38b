// The verbs of a host. Every op of spec/adapter.md is one; those here add defaults or read events.
import type { Fields } from "../../frame-json.js";
import { Refusal } from "../failures.js";
import { demand, matches } from "../patterns.js";
import type { Scene } from "../scene.js";
import { hasSchema } from "../schemas.js";
import { valueAt, withDefaults } from "../templates.js";
import type { Stage, Verbs } from "./step.js";

export const MESH = "main";
export const CHANNEL = "work";
const CONTRACT = "admin";
const NEVER_MS = 600_000;

/** No timer decides a case unless the case sets it, so a slow machine changes no outcome. */
const SETTINGS = {
  send_timeout_ms: NEVER_MS,
  request_timeout_ms: NEVER_MS,
  handshake_timeout_ms: NEVER_MS,
  drain_timeout_ms: NEVER_MS,
  ping_interval_ms: NEVER_MS,
  dead_interval_ms: 3 * NEVER_MS,
  redial_min_ms: 10,
  redial_max_ms: 50,
};

interface Snapshot {
  nodes: { peers: { rid: string }[] }[];
}

async function ask({ scene, subject: host, signal }: Stage, op: string, fields?: Fields): Promise<Fields> {
  // Polling would crowd everything else out of the transcript.
  const record = op === "snapshot" ? () => {} : scene.record.bind(scene);
  record(`${host}.${op}`, fields ?? {});
  try {
    const result = await scene.adapterOf(host).ask({ op, host, ...fields }, signal);
    record(`${host}.${op} gives`, result);
    return result;
  } catch (error) {
    if (error instanceof Refusal) record(`${host}.${op} fails`, error.error);
    throw error;
  }
}

/** `b` is short for `{ to: b }`, and that for the endpoint of b. */
export function withEndpoint(scene: Scene, given: string | Fields): Fields {
  const { to, ...rest } = typeof given === "string" ? { to: given } : given;
  return withDefaults({ endpoint: valueAt(scene.names[to as string], "endpoint") }, rest);
}

function meshOf({ scene, subject }: Stage, given: Fields): Fields {
  const call = CHANNEL in ((given.serve ?? {}) as Fields) ? [] : [CHANNEL];
  const defaults = {
    name: MESH,
    rid: subject,
    listen: "tcp://127.0.0.1:0",
    serve: {},
    call,
    contracts: [CONTRACT],
  };
  const connect = ((given.connect ?? []) as Fields[]).map((intent) => withEndpoint(scene, intent));
  return withDefaults(defaults, { ...given, connect });
}

function call(stage: Stage, given: Fields = {}): Promise<Fields> {
  const target = "rid" in given ? { mesh: MESH, contract: CONTRACT } : { channel: CHANNEL };
  return ask(stage, "call", withDefaults({ ...target, packet: given.one_way ? "tell" : "run" }, given));
}

function eventsOf({ scene, subject }: Stage, pattern: Fields): Fields[] {
  return scene.events.filter((event) => event.host === subject && matches(event, pattern));
}

const verbs: Verbs = {
  async start(stage, { meshes, settings, forward_metadata, ...mesh }: Fields = {}) {
    const nodes = ((meshes ?? [mesh]) as Fields[]).map((given) => meshOf(stage, given));
    const snapshot = await ask(
      stage,
      "start",
      withDefaults({ meshes: nodes, settings: SETTINGS }, { settings, forward_metadata }),
    );
    stage.scene.names[stage.subject] = valueAt(snapshot, "nodes.0");
    return snapshot;
  },
  connect: (stage, to: Fields) => ask(stage, "connect", { mesh: MESH, ...withEndpoint(stage.scene, to) }),
  disconnect: (stage, to: Fields) =>
    ask(stage, "disconnect", { mesh: MESH, ...withEndpoint(stage.scene, to) }),
  call,
  tell: (stage, given: Fields) => call(stage, { one_way: true, ...given }),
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
      const actual = nodes.flatMap((node) => node.peers).map((peer) => [peer.rid, peer]);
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
