import { contract, createHost, generateTrustProfile, oneWay, request, serve } from "spotwire";
import type { Host, MeshConfig, TrustProfile } from "spotwire";
import type { Message } from "../message.js";
import type { Driver } from "./driver.js";

export const Bench = contract("bench", { request: request<Message, Message>(), send: oneWay<Message>() });

async function startHost(mesh: Omit<MeshConfig, "name">): Promise<Host> {
  const host = createHost({ logLevel: "warn", meshes: [{ name: "bench", ...mesh }] });
  await host.start();
  return host;
}

function driver(
  Contract: typeof Bench,
  trust?: TrustProfile,
): Driver<{ endpoint: string; trust?: TrustProfile }> {
  return {
    async serve({ request, send }) {
      const service = serve(Contract, {
        request: (_ctx, message) => request(message),
        send: (_ctx, message) => send(message),
      });
      const host = await startHost({ channels: [service], trust });
      return { endpoint: host.mesh("bench").endpoint, trust };
    },

    async connect(server) {
      const host = await startHost({ channels: [Contract], peers: [server.endpoint], trust: server.trust });
      return host.channel(Contract);
    },
  };
}

export const plain = driver(Bench);
export const curve = driver(Bench, generateTrustProfile("bench"));

/** The same contract as `spotwire gen` makes it, with FlatBuffers payloads. */
export async function generated(): Promise<Driver> {
  const { generatedBy } = await import("../generated-code.js");
  return driver(
    (await generatedBy<{ Bench: typeof Bench }>("spotwire", "tools/bench/schemas/bench.fbs")).Bench,
  );
}
