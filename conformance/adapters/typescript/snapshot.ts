import type { Host } from "../../../ts-impl/src/index.js";

export function snapshotOf(host: Host): object {
  const { state, jobQueue, meshes, servers, clients, publishers, subscribers, gateways } = host.snapshot();
  return {
    state,
    paused: jobQueue.paused,
    nodes: [...meshes, ...servers, ...clients].map(({ name, rid, endpoint, entrySpotId, peers }) => ({
      mesh: name,
      rid,
      endpoint,
      entry_spot_id: entrySpotId,
      peers: peers.map(({ rid, generation, state, weights, placementWeight }) => ({
        rid,
        generation,
        state,
        weights,
        placement_weight: placementWeight,
      })),
    })),
    gateway: gateways[0]?.urls,
    publishers: publishers.map(({ name, endpoint }) => ({ channel: name, endpoint })),
    subscribers: subscribers.map(({ name, intents }) => ({
      channel: name,
      ready: intents.filter(({ connected }) => connected).map(({ endpoint }) => endpoint),
    })),
  };
}
