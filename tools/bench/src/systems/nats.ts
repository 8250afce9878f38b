import { connect, JSONCodec, type Msg, type NatsConnection } from "nats";
import type { Message } from "../message.js";
import { startProgram } from "../programs.js";
import { LOOPBACK, type Driver } from "./driver.js";
import { decode, encode } from "./protobuf.js";

const codecs = {
  json: JSONCodec<Message>(),
  protobuf: {
    encode,
    decode: (data: Uint8Array) => decode(Buffer.from(data.buffer, data.byteOffset, data.length)),
  },
};

/** The default of one second would fail a run on a busy machine. */
const REQUEST_OPTIONS = { timeout: 30_000 };

/** Starts nats-server on a port of its own choice, and gives its address. */
async function startBroker(): Promise<string> {
  const listening = /Listening for client connections on (\S+)/;
  return (await startProgram("nats-server", ["--addr", LOOPBACK, "--port", "-1"], listening))[1]!;
}

/** Without `noAsyncTraces` the client captures a stack for every request. */
const open = (servers: string): Promise<NatsConnection> =>
  connect({ servers, noAsyncTraces: true, reconnect: false });

export const nats = (codec: keyof typeof codecs): Driver<string> => ({
  async serve({ request, send }) {
    const address = await startBroker();
    const connection = await open(address);
    // A callback is faster than iterating over the subscription.
    const on = (subject: string, handle: (delivery: Msg) => void): void => {
      connection.subscribe(subject, {
        callback(error, delivery) {
          if (error) throw error;
          handle(delivery);
        },
      });
    };
    const payload = codecs[codec];
    on("request", (delivery) => delivery.respond(payload.encode(request(payload.decode(delivery.data)))));
    on("send", (delivery) => send(payload.decode(delivery.data)));
    await connection.flush();
    return address;
  },

  async connect(address) {
    const connection = await open(address);
    const payload = codecs[codec];
    return {
      request: async (message) =>
        payload.decode((await connection.request("request", payload.encode(message), REQUEST_OPTIONS)).data),
      send: (message) => connection.publish("send", payload.encode(message)),
    };
  },
});
