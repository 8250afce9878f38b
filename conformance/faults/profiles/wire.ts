import { Call } from "../../../ts-impl/src/calls/call.js";
import { PendingCalls } from "../../../ts-impl/src/calls/pending-calls.js";
import { SpotwireError } from "../../../ts-impl/src/core/errors.js";
import { Balance } from "../../../ts-impl/src/mesh/credit.js";
import { Peer } from "../../../ts-impl/src/mesh/peer.js";
import type { Update } from "../../../ts-impl/src/wire/generated/handshake.js";
import { fault, wrap } from "../fault.js";

const sentTo = new WeakMap<Call, Peer>();

export const wire = [
  fault(
    "resends-on-timeout",
    "CL-7",
    wrap(Peer, "submit", (peer, submit, call) => {
      sentTo.set(call, peer);
      submit(call);
    }),
    wrap(Call, "fail", (call, fail, error) => {
      const timedOut = error instanceof SpotwireError && error.code === "DeadlineExceeded" && !error.notRun;
      if (!timedOut || !sentTo.has(call)) return fail(error);
      sentTo.get(call)!.submit(call);
      sentTo.delete(call);
    }),
  ),
  fault(
    "orders-generations",
    "HS-2",
    wrap(Peer, "updated", (peer, updated, frame) => {
      const update = frame as Update;
      const { generation } = peer.info;
      return updated(update.generation > generation ? { ...update, generation } : update);
    }),
  ),
  fault(
    "charges-no-fixed-cost",
    "FC-1",
    wrap(Balance, "spend", (_, spend, cost) => spend(cost - 256)),
  ),
  fault(
    "sends-on-a-balance-of-zero",
    "FC-2",
    wrap(Balance, "available", ({ bytes }) => bytes >= 0),
  ),
  fault(
    "takes-a-payload-over-its-limit",
    "FR-8",
    wrap(Peer, "fits", () => true),
  ),
  fault(
    "leaves-the-requests-of-a-lost-link-waiting",
    "LK-9",
    wrap(PendingCalls, "failAll", () => {}),
  ),
];
