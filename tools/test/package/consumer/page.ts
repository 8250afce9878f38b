// A user's page. It is compiled with the DOM's types and without Node's.
import { connect } from "spotwire/client";
import { Auction } from "./generated/auction.js";

const client = connect({ url: `wss://${location.host}`, contract: Auction, token: "ada" });
const { high } = await client.call.placeBid({ bidder: "ada", amount: 1n });
document.title = high.toString();
// @ts-expect-error only Node's client takes TLS options
connect({ url: "", contract: Auction, tls: {} });
