"""Run by conformance/test/python.test.js, against two dormant TypeScript Actors. It prints what it gets."""

import asyncio
import json
import sys

from spotwire_py import Host, Mesh, Request, Store

ADD: Request[int, int] = Request("add")


async def main(url: str) -> None:
    async with Host(Mesh("world", role="Client"), store=Store(url)) as host:
        purses = host.actors("purse")
        sums = [await purses.at("kept").request(ADD, 2, idempotency_key=key) for key in ("a", "a", "b")]
        destroyed = [await purses.destroy("erased") for _ in range(2)]
        print(json.dumps({"sums": sums, "destroyed": destroyed}))


asyncio.run(main(sys.argv[1]))
