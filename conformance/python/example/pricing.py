"""Serves the channel `pricing` to TypeScript, and keeps its bids in a TypeScript Spot."""

import asyncio
import sys
from typing import TypedDict

from spotwire_py import Context, Host, Mesh, Refusal, Request, Service, Store


class Lot(TypedDict):
    id: str
    weight: int


QUOTE: Request[Lot, int] = Request("quote")
BID: Request[int, int] = Request("bid")

pricing = Service("pricing")


async def main(url: str) -> None:
    @pricing.answer(QUOTE)
    async def quote(context: Context, lot: Lot) -> int:
        if lot["weight"] <= 0:
            raise Refusal("a lot must weigh something")
        auctions = host.spots("auction")
        await auctions.get_or_create(lot["id"])
        return await auctions.at(lot["id"]).request(BID, 3 * lot["weight"])

    async with Host(Mesh("world", serve=[pricing], role="Client"), store=Store(url)) as host:
        print("serving", flush=True)
        await asyncio.to_thread(sys.stdin.read)


asyncio.run(main(sys.argv[1]))
