import type { HostSnapshot } from "spotwire";

/** What is amiss in a cluster that should be at rest, with so many objects up and so many owners in its store. */
export function leftovers(
  hosts: ReadonlyMap<string, HostSnapshot>,
  objects: number,
  owners: number,
): string[] {
  const found: string[] = [];
  const expected = objects + hosts.size;
  if (owners !== expected)
    found.push(`the store has ${owners} owners, for ${expected} objects and Entry Spots`);
  for (const [name, { jobQueue, meshes }] of hosts) {
    const peers = meshes[0]!.peers.length;
    if (jobQueue.bytes > 0) found.push(`${name} still has ${jobQueue.bytes} bytes queued`);
    if (peers !== hosts.size - 1) found.push(`${name} has ${peers} peers`);
  }
  return found;
}
