import { Discovery } from "../../../ts-impl/src/mesh/discovery.js";
import type { NodeInfo } from "../../../ts-impl/src/wire/generated/handshake.js";
import { fault, wrap, type Patch } from "../fault.js";

/** Decides anew which descriptors are dialed. */
export function dialing(choose: (info: NodeInfo, rightly: (info: NodeInfo) => boolean) => boolean): Patch {
  return wrap(Discovery, "reconcile", (discovery, reconcile) => {
    const following = discovery["following"];
    const { dials } = following;
    Object.assign(following, { dials: (info: NodeInfo) => choose(info, dials) });
    reconcile();
    Object.assign(following, { dials });
  });
}

export const discovery = [
  // With one more byte, the node's own RID is a larger one too, so it does not dial itself.
  fault(
    "the-larger-rid-dials",
    "DS-5",
    dialing((info, rightly) => !rightly({ ...info, rid: `${info.rid}\0` })),
  ),
  fault(
    "dials-the-loopback-of-another-machine",
    "DS-6",
    wrap(Discovery, "obstacle", (discovery, obstacle, info) =>
      obstacle({ ...(info as NodeInfo), machine: discovery["following"].machine }),
    ),
  ),
  fault(
    "closes-a-link-whose-descriptor-has-gone",
    "DS-8",
    wrap(Discovery, "reconcile", (discovery, reconcile) => {
      const { kind, scope, intents } = discovery["following"];
      const listed = discovery["registry"].list(kind, scope).map(({ rid }) => rid);
      for (const {
        destination: { rid, endpoint },
      } of intents.all)
        if (rid && !listed.includes(rid)) intents.remove(endpoint);
      reconcile();
    }),
  ),
];
