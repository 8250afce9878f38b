import { promisify } from "node:util";
import { Client, credentials, Server, ServerCredentials, type handleUnaryCall } from "@grpc/grpc-js";
import type { Message } from "../message.js";
import { LOOPBACK, type Driver } from "./driver.js";
import { decode, encode } from "./protobuf.js";

const PATH = "/bench.Bench/Request";
const OPTIONS = {
  "grpc.enable_channelz": 0,
  "grpc.enable_retries": 0,
  "grpc.enable_http_proxy": 0,
  "grpc.use_local_subchannel_pool": 1,
  // HTTP/2's default window is smaller than one 64 KiB message. Only the client heeds this: the server has no such setting.
  "grpc-node.flow_control_window": 4 * 1024 * 1024,
};

/** Calls take turns on this many channels, each with a connection, and so a server's window, of its own. */
export const grpc = (channels: number): Driver<string> => ({
  async serve({ request }) {
    const server = new Server(OPTIONS);
    const handle: handleUnaryCall<Message, Message> = (call, reply) => reply(null, request(call.request));
    server.register(PATH, handle, encode, decode, "unary");
    const bind = promisify(server.bindAsync.bind(server));
    return `${LOOPBACK}:${await bind(`${LOOPBACK}:0`, ServerCredentials.createInsecure())}`;
  },

  async connect(address) {
    const clients = Array.from(
      { length: channels },
      () => new Client(`ipv4:${address}`, credentials.createInsecure(), OPTIONS),
    );
    await Promise.all(clients.map((client) => promisify(client.waitForReady.bind(client))(Infinity)));
    let calls = 0;
    return {
      request: (message) =>
        new Promise((resolve, reject) => {
          clients[calls++ % channels]!.makeUnaryRequest(PATH, encode, decode, message, (error, reply) =>
            error ? reject(error) : resolve(reply!),
          );
        }),
    };
  },
});
