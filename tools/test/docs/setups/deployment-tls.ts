import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { contract, createHost, request, serveSessions } from "spotwire";
import { connect } from "spotwire/client";

const Game = contract("game", { ping: request<void, string>() });
const service = serveSessions(Game, { authenticate: () => "ada", handlers: { ping: () => "pong" } });
const command =
  "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout tls/tls.key -out tls/tls.crt";
const issue = () => execFileSync("openssl", command.split(" "), { stdio: "ignore" });
mkdirSync("tls");
issue();

// EXAMPLE docs/deployment.md#renewing-certificates
issue();
renew();
const client = connect({ url: host.endpointOf(Game), contract: Game, tls: { ca: readTls().cert } });
assert.equal(await client.call.ping(), "pong");
client.close();
await host.shutdown();
