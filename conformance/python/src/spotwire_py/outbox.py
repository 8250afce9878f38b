"""The calls that a node makes over one link, and their credit (spec/flow-control.md)."""

import asyncio
from collections.abc import Callable

from .call import Call, Queue, fail_all
from .errors import Malformed
from .runtime import after
from .wire import Protocol, Table, TargetKind, encode_frame, kind_of, new

Target = tuple[int, str]


def cost_of(frame: Table, length: int) -> int:
    """FC-1, RL-1."""
    return 0 if getattr(frame, "kind", None) == TargetKind.Control else length + Protocol.MESSAGE_OVERHEAD


def _target_of(frame: Table) -> Target | None:
    return None if kind_of(frame) == "Multicast" else (frame.kind, frame.target)


class Outbox:
    def __init__(self, limits: Table, write: Callable[[bytes], None]) -> None:
        self.message_bytes: int = limits.messageBytes
        self._window: int = limits.windowBytes
        self._balance = self._window
        self._write = write
        self._waiting = Queue()
        self._paused: dict[Target | None, tuple[Queue, asyncio.TimerHandle]] = {}
        self._requests: dict[int, Call] = {}
        self._last_id = 0
        self._before_seal: set[Call] | None = None

    def submit(self, call: Call) -> None:
        if call.outcome.done():
            return
        target, size = _target_of(call.frame), len(call.frame.payload)
        if size > self.message_bytes:
            call.fail(
                "CapacityExceeded", f"the payload is {size} bytes; the peer allows {self.message_bytes}"
            )
        elif target in self._paused:
            call.wait_in(self._paused[target][0], "DeadlineExceeded", "no room in the mailbox")
        elif self._waiting or self._balance <= 0:
            call.wait_in(self._waiting, "DeadlineExceeded", "no credit", capped=target is not None)
        else:
            self._put(call)

    def _put(self, call: Call) -> None:
        if call.timeout_ms:
            call_id = self._last_id % 0xFFFFFFFF + 1
            while call_id in self._requests:
                call_id = call_id % 0xFFFFFFFF + 1
            self._last_id = call.frame.callId = call_id
            call.frame.timeLeftMs = call.timeout_ms
            self._requests[call_id] = call
            call.outcome.add_done_callback(lambda _: self._requests.pop(call_id))
        data = encode_frame(call.frame)
        self._balance -= cost_of(call.frame, len(data))
        self._write(data)
        call.accept()
        self._seal_after(call)

    def _pump(self) -> None:
        while self._waiting and self._balance > 0:
            call = next(iter(self._waiting))
            if call.outcome.done():
                call.finish(None)  # CL-7: it was cancelled, and only has to leave the queue.
            else:
                self._put(call)

    def credit(self, amount: int) -> None:
        if self._balance + amount > self._window:
            raise Malformed("a Credit lifts the balance above the window")
        self._balance += amount
        self._pump()

    def answer(self, reply: Table) -> None:
        if call := self._requests.get(reply.callId):
            call.answer(reply)

    def pause(self, target: Target, for_ms: int) -> None:
        """FC-11."""
        held, timer = self._paused.pop(target, (Queue(), None))
        if timer:
            timer.cancel()
        if for_ms:
            self._paused[target] = (held, after(for_ms, lambda: self.pause(target, 0)))
            for call in [call for call in self._waiting if _target_of(call.frame) == target]:
                call.wait_in(held, "DeadlineExceeded", "no room in the mailbox")
            return
        for call in list(held):
            call.wait_in(self._waiting, "DeadlineExceeded", "no credit")
        self._pump()

    def _unsent(self) -> list[Call]:
        return [*self._waiting, *(call for held, _ in self._paused.values() for call in held)]

    def seal(self) -> None:
        """SD-3."""
        self._before_seal = set(self._unsent())
        for call in self._before_seal:
            call.outcome.add_done_callback(lambda _, call=call: self._seal_after(call))  # type: ignore[misc]
        self._seal_after(None)

    def _seal_after(self, call: Call | None) -> None:
        if self._before_seal is not None:
            self._before_seal.discard(call)
            if not self._before_seal:
                self._before_seal = None
                self._write(encode_frame(new("Sealed")))

    def close(self, why: str) -> None:
        """LK-9."""
        self._before_seal = None
        fail_all([*self._requests.values(), *self._unsent()], "Unavailable", why)
        for _, timer in self._paused.values():
            timer.cancel()
