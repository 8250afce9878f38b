// The fuzzer's own targets, each with one thing broken. A thread loads this afresh for each, so a patch reaches no other.
import { Reader } from "spotwire/codec";
import { GatewaySession } from "#runtime/sessions/session.js";
import { Peer } from "#runtime/mesh/peer.js";
import { livePeer } from "#tools/fuzz/live/peer.js";
import { liveSession } from "#tools/fuzz/live/session.js";
import { parserTarget } from "#tools/fuzz/parser.js";
import { packet } from "#tools/fuzz/targets/buffers.js";

const kept = [];

/** The parser of packets, doing something else first. */
const doing = (misdeed) =>
  parserTarget({ ...packet, parse: (bytes, emit) => (misdeed(bytes), packet.parse(bytes, emit)) });

function patched(target, { prototype }, name, wrap) {
  const original = prototype[name];
  return {
    open(...args) {
      prototype[name] = wrap(original);
      return target.open(...args);
    },
  };
}

export const targets = {
  "a parser that throws another error": doing((bytes) => bytes.length === 3 && bytes.readUInt32LE()),
  "a reader that trusts the length of a vector": patched(
    parserTarget(packet),
    Reader,
    "bytes",
    () =>
      function (at) {
        return this.view(at + 4, this.uint32(at) % 64);
      },
  ),
  "a reader with no budget": patched(
    parserTarget(packet),
    Reader,
    "open",
    (open) =>
      function (root, start, end, identifier) {
        // The budget grows with the buffer's size, so a start far before it lifts only that.
        const follow = this.follow;
        this.follow = (_, size) => follow.call(this, start, size);
        try {
          return open.call(this, root, -(2 ** 30), end, identifier);
        } finally {
          delete this.follow;
        }
      },
  ),
  "a parser that is slow": doing(() => {
    const spent = () => process.cpuUsage().user + process.cpuUsage().system;
    for (const start = spent(); spent() - start < 260_000;);
  }),
  "an encoder that loses a field": parserTarget({
    ...packet,
    encode: ({ body }) => packet.encode({ body: body && { ...body, value: { ...body.value, callId: 0 } } }),
  }),
  "a parser that hangs": doing(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)),
  "a parser that leaks objects": doing(() => kept.push(new Array(10_000).fill(0))),
  "a parser that leaks buffers": doing(() => kept.push(Buffer.alloc(64 * 1024))),
  "a parser that fills memory and never returns": doing(() => {
    kept.push(Buffer.alloc(200 * 2 ** 20, 1));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  }),
  "a host that leaves a rejection unhandled": patched(
    livePeer,
    Peer,
    "reply",
    (reply) =>
      function (value) {
        if (value.failure) void Promise.reject(new Error("unhandled"));
        reply.call(this, value);
      },
  ),
  "a gateway that closes the wrong session": patched(
    liveSession,
    GatewaySession,
    "malformed",
    () =>
      function (reason, message) {
        for (const session of this.gateway.sessions) session.end(reason, message);
      },
  ),
};
