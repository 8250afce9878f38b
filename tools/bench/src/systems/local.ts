import { contract, createHost, defineActor, memoryStore, request, serve, type Host } from "spotwire";
import type { Message } from "../message.js";
import type { Client } from "./driver.js";

const methods = { request: request<Message, Message>() };
const Service = contract("service", methods);
const Player = contract("player", methods);
const handlers = { request: (_ctx: unknown, received: Message): Message => received };

async function startHost(): Promise<Host> {
  const actors = [defineActor(Player, { relocation: "recreate", handlers })];
  const host = createHost({
    store: memoryStore(),
    logLevel: "warn",
    meshes: [{ name: "bench", role: "server", channels: [serve(Service, handlers)], actors }],
  });
  await host.start();
  return host;
}

export async function localChannel(): Promise<Client> {
  return (await startHost()).channel(Service);
}

export async function localActor(): Promise<Client> {
  const host = await startHost();
  await host.actors.create(Player, "player");
  return host.actor(Player, "player");
}
