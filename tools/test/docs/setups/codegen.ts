import assert from "node:assert/strict";
import { createHost, serve } from "spotwire";

const service = serve(Auction, { placeBid: (ctx, { amount }) => ({ high: amount }), chat() {} });
const host = createHost({ meshes: [{ name: "world", channels: [service] }] });
await host.start();
// EXAMPLE docs/codegen.md
assert.equal(high, 5n);
await host.shutdown();

const bids = [bid, { bidder: "grace", amount: 6n }];
const used: Bid[] = [];
const use = (each: Bid) => used.push(each);
// EXAMPLE docs/codegen.md#encoding-and-decoding
assert.deepEqual(used, bids);
