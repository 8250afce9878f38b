"""Publishes events to the Spots of a mesh (spec/multicast.md)."""

import asyncio

from .call import Call, Queue
from .node import Node, weight_of


class Multicaster:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._waiting = Queue()
        self._in_flight = 0
        self._sequence = 0

    def submit(self, call: Call) -> None:
        if self._waiting or self._in_flight >= self._node.runtime.settings.multicasts_in_flight:
            call.wait_in(self._waiting, "DeadlineExceeded", "no place among the events in flight")
        else:
            self._publish(call)

    def _publish(self, call: Call) -> None:
        node, event = self._node, call.frame
        self._sequence += 1
        event.sequence = self._sequence
        copies: dict[str, asyncio.Future[object]] = {}
        for link in node.eligible():
            if link is not node.own and weight_of(link.peer, event.channel, events=True):
                link.outbox.submit(copy := Call(node.runtime, event))
                copies[link.peer.rid] = copy.outcome
        call.accept()
        holds_place = not all(copy.done() for copy in copies.values())
        self._in_flight += holds_place

        def settled(_: object) -> None:
            for rid, copy in copies.items():
                if error := copy.exception():
                    node.runtime.warn(f"an event of {event.channel} left out {rid}: {error}")
            self._in_flight -= holds_place
            self._pump()

        asyncio.gather(*copies.values(), return_exceptions=True).add_done_callback(settled)

    def _pump(self) -> None:
        while self._waiting and self._in_flight < self._node.runtime.settings.multicasts_in_flight:
            call = next(iter(self._waiting))
            if call.outcome.done():
                call.finish(None)
            else:
                self._publish(call)
