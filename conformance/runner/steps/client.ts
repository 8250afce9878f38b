// The verbs of a scripted client of a gateway.
import { withPayload, type Fields } from "../../frame-json.js";
import { Refusal } from "../failures.js";
import { demand } from "../patterns.js";
import { ScriptedClient } from "../peer/client.js";
import { valueAt } from "../templates.js";
import type { Stage, Verbs } from "./step.js";

interface Visit {
  to: string;
  web?: boolean;
  origin?: string;
  token?: unknown;
}

function clientOf({ scene, subject }: Stage): ScriptedClient {
  return scene.own(`client ${subject}`, () => new ScriptedClient(scene, subject));
}

function visit(stage: Stage, given: string | Visit): Promise<void> {
  const { to, web, origin }: Visit = typeof given === "string" ? { to: given } : given;
  const [ws, tcp] = valueAt(stage.scene.names[to], "gateway") as [string, string];
  return clientOf(stage).open(web ? ws : tcp, origin === "own" ? ws.replace("ws", "http") : origin);
}

function post(stage: Stage, fields: Fields = {}): void {
  const usual = { packet: "tell_here", format: "payload" in fields ? "Bytes" : "Json" };
  clientOf(stage).send("ClientCall", { ...usual, ...withPayload(fields) });
}

export const clientVerbs: Verbs = {
  visit,
  post,

  async login(stage, given: string | Visit) {
    await visit(stage, given);
    const token = JSON.stringify((typeof given === "object" && given.token) || {});
    clientOf(stage).send("Login", { version: 1, token });
  },

  async enter(stage, given: string | Visit) {
    await clientVerbs.login!(stage, given as never);
    return clientOf(stage).take("Welcome");
  },

  async ask(stage, fields: Fields = {}) {
    const client = clientOf(stage);
    const call_id = ++client.lastCallId;
    post(stage, { call_id, packet: "run_here", ...fields });
    const reply = await client.take("Reply", { call_id });
    if (reply.failure) throw new Refusal({ ...(reply.failure as Fields), detail: reply.json });
    return reply;
  },

  write(stage, { bytes, text, length, ...packet }: Fields) {
    const client = clientOf(stage);
    const [kind, fields] = Object.entries(packet)[0] ?? [];
    if (kind) client.send(kind, (fields ?? {}) as Fields);
    else
      client.sendBytes(
        (text as string | undefined) ?? Buffer.from(bytes as string, "base64"),
        length as number | undefined,
      );
  },

  read(stage, given: string | Fields) {
    const [kind, pattern] = typeof given === "string" ? [given, {}] : Object.entries(given)[0]!;
    return clientOf(stage).take(kind, pattern as Fields);
  },

  got: (stage, kind: string) =>
    clientOf(stage)
      .packets.filter((packet) => packet.kind === kind)
      .map(({ fields }) => fields),

  async dismissed(stage, reason: string) {
    const client = clientOf(stage);
    await stage.scene.until(() => client.ended);
    const last = client.packets.at(-1);
    const close =
      last?.kind === "Close" ? last.fields : client.code === 1009 ? { reason: "PacketTooLarge" } : undefined;
    demand(close, { reason }, "the Close");
    return close;
  },

  stall: (stage, stalled: boolean = true) => clientOf(stage).setReading(!stalled),
  doze: (stage) => void (clientOf(stage).muted = true),
  hang_up: (stage) => clientOf(stage).close(),
};
