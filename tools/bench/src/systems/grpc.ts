import { promisify } from "node:util";
import { Client, credentials, Server, ServerCredentials, type handleUnaryCall } from "@grpc/grpc-js";
import protobuf from "protobufjs";
import type { Message } from "../message.js";
import { LOOPBACK, type Driver } from "./driver.js";

const type = protobuf
  .parse(
    `syntax = "proto3";
     message Message { uint32 id = 1; string player = 2; string text = 3; double x = 4; double y = 5; }`,
  )
  .root.lookupType("Message");

// protobufjs is called directly, which spares the two object conversions that proto-loader adds.
const encode = (message: Message): Buffer => type.encode(message).finish() as Buffer;
const decode = (bytes: Buffer): Message => type.decode(bytes) as unknown as Message;

const PATH = "/bench.Bench/Request";
const OPTIONS = {
  "grpc.enable_channelz": 0,
  "grpc.enable_retries": 0,
  "grpc.enable_http_proxy": 0,
  // HTTP/2's default window is smaller than one 64 KiB message.
  "grpc-node.flow_control_window": 4 * 1024 * 1024,
};

export const grpc: Driver<string> = {
  async serve({ request }) {
    const server = new Server(OPTIONS);
    const handle: handleUnaryCall<Message, Message> = (call, reply) => reply(null, request(call.request));
    server.register(PATH, handle, encode, decode, "unary");
    const bind = promisify(server.bindAsync.bind(server));
    return `${LOOPBACK}:${await bind(`${LOOPBACK}:0`, ServerCredentials.createInsecure())}`;
  },

  async connect(address) {
    const client = new Client(`ipv4:${address}`, credentials.createInsecure(), OPTIONS);
    await promisify(client.waitForReady.bind(client))(Infinity);
    return {
      request: (message) =>
        new Promise((resolve, reject) => {
          client.makeUnaryRequest(PATH, encode, decode, message, (error, reply) =>
            error ? reject(error) : resolve(reply!),
          );
        }),
    };
  },
};
