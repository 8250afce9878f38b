import { connect, type Msg, type NatsConnection } from "nats";
import type { Message } from "../message.js";
import { startProgram } from "../programs.js";
import { LOOPBACK, type Driver } from "./driver.js";
import { decode, encode } from "./protobuf.js";

/** NATS carries any bytes, and protobuf costs less than its own JSON codec at every size. */
const read = ({ data }: Msg): Message => decode(Buffer.from(data.buffer, data.byteOffset, data.length));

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

export const nats: Driver<string> = {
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
    on("request", (delivery) => delivery.respond(encode(request(read(delivery)))));
    on("send", (delivery) => send(read(delivery)));
    await connection.flush();
    return address;
  },

  async connect(address) {
    const connection = await open(address);
    return {
      request: async (message) => read(await connection.request("request", encode(message), REQUEST_OPTIONS)),
      send: (message) => connection.publish("send", encode(message)),
    };
  },
};
