import { createHmac, timingSafeEqual } from "node:crypto";
import { createServer, type Server } from "node:http";
import { createHost, relay, serveSessions, type Host, type LocationStore } from "spotwire";
import { Game, Leaderboard, Player } from "./generated/arena.js";
import { BOARD } from "./rules.js";

const TOKEN_MS = 60_000;
const NAME = /^[^\p{C}]{1,16}$/u;

/** A token is its claim and a signature, so any gateway that has the secret can check it. */
function sign(secret: Buffer, claim: string): string {
  return `${createHmac("sha256", secret).update(claim).digest("base64url")} ${claim}`;
}

function nameIn(secret: Buffer, token: string): string | undefined {
  const [, claim = "", expiry, name] = /^\S+ ((\d+) (.+))$/su.exec(token) ?? [];
  const [given, right] = [Buffer.from(token), Buffer.from(sign(secret, claim))];
  return given.length === right.length && timingSafeEqual(given, right) && Number(expiry) > Date.now()
    ? name
    : undefined;
}

/** Serves the page, and tokens. Everyone is a guest here; a real game would check a password or a cookie first. */
export function webServer(
  secret: Buffer,
  files: ReadonlyMap<string, { type: string; body: string }>,
): Server {
  return createServer((request, response) => {
    const [path = "", query] = (request.url ?? "").split("?");
    const [file, name] = [files.get(path), new URLSearchParams(query).get("name") ?? ""];
    if (file) response.writeHead(200, { "content-type": `${file.type}; charset=utf-8` }).end(file.body);
    else if (path !== "/login" || request.method !== "POST") response.writeHead(404).end();
    else if (!NAME.test(name)) response.writeHead(400).end();
    else
      response
        .writeHead(200, { "content-type": "text/plain; charset=utf-8" })
        .end(sign(secret, `${Date.now() + TOKEN_MS} ${name}`));
  });
}

export function gatewayHost(store: LocationStore, secret: Buffer, server: Server, origins: string[]): Host {
  const service = serveSessions(Game, {
    authenticate: (_ctx, token) => nameIn(secret, token),
    async connected({ actors, session }) {
      await actors.getOrCreate(Player, session.identity);
      await session.bind(Player, session.identity);
    },
    handlers: {
      play: relay,
      steer: relay,
      top: (ctx) => ctx.instance(Leaderboard, BOARD).top({}),
    },
  });
  return createHost({
    store,
    logLevel: "warn",
    meshes: [{ name: "arena", role: "client" }],
    gateways: [{ service, server, origins }],
  });
}
