import { contract, createHost, generateTrustProfile, oneWay, request, serve } from "spotwire";
import type { Host, MeshConfig, TrustProfile } from "spotwire";
import type { Message } from "../message.js";
import type { Driver } from "./driver.js";

const Bench = contract("bench", { request: request<Message, Message>(), send: oneWay<Message>() });

async function startHost(mesh: Omit<MeshConfig, "name">): Promise<Host> {
  const host = createHost({ logLevel: "warn", meshes: [{ name: "bench", ...mesh }] });
  await host.start();
  return host;
}

function driver(trust?: TrustProfile): Driver<{ endpoint: string; trust?: TrustProfile }> {
  return {
    async serve({ request, send }) {
      const service = serve(Bench, {
        request: (_ctx, message) => request(message),
        send: (_ctx, message) => send(message),
      });
      const host = await startHost({ channels: [service], trust });
      return { endpoint: host.mesh("bench").endpoint, trust };
    },

    async connect(server) {
      const host = await startHost({ channels: [Bench], peers: [server.endpoint], trust: server.trust });
      return host.channel(Bench);
    },
  };
}

export const plain = driver();
export const curve = driver(generateTrustProfile("bench"));
