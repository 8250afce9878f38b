"""One outgoing call, from when it is made until it ends (spec/calls.md)."""

import asyncio
import contextlib
from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar, cast

from .contract import JSON
from .errors import Code, SpotwireError
from .runtime import Runtime, after
from .wire import Protocol, Table, encode_frame, name_of

T = TypeVar("T")
Queue = OrderedDict["Call", None]


class Call:
    def __init__(self, runtime: Runtime, frame: Table, timeout_ms: int = 0) -> None:
        """A request has a timeout, and a send has none."""
        self.frame = frame
        self.timeout_ms = timeout_ms
        self.accepted = False
        self.outcome: asyncio.Future[Table] = asyncio.get_running_loop().create_future()
        self._runtime = runtime
        self._queue: Queue | None = None
        self._cost = 0
        self._timer: asyncio.TimerHandle | None = None
        self._expiry: tuple[Code, str] = ("DeadlineExceeded", "")
        runtime.calls.add(self)
        self.outcome.add_done_callback(lambda _: self._forget())

    def wait_in(self, queue: Queue, code: Code | None, what: str = "", *, capped: bool = True) -> None:
        """Waits at the end of `queue`. With a code, the send timeout runs, once for all its waits (CL-4)."""
        runtime = self._runtime
        if capped and not self._cost:
            if runtime.waiting_bytes >= (cap := runtime.settings.waiting_bytes):
                self.fail(
                    "CapacityExceeded", f"{runtime.waiting_bytes} bytes wait; waiting_bytes allows {cap}"
                )
                return
            self._cost = len(encode_frame(self.frame)) + Protocol.MESSAGE_OVERHEAD
            runtime.waiting_bytes += self._cost
        self._dequeue()
        self._queue = queue
        queue[self] = None
        if code:
            self._expiry = (code, f"{what} within the send timeout")
            self._timer = self._timer or after(
                runtime.settings.send_timeout_ms, lambda: self.fail(*self._expiry)
            )

    def accept(self) -> None:
        self.accepted = True
        if not self.timeout_ms:
            self.finish(None)
            return
        self._stop_waiting()
        message = f"no reply within {self.timeout_ms} ms"
        self._timer = after(self.timeout_ms, lambda: self.fail("DeadlineExceeded", message))

    def fail(self, code: Code, message: str) -> None:
        self.finish(SpotwireError(code, message, not_run=not self.accepted))

    def finish(self, outcome: Table | Exception) -> None:
        self._forget()
        if self.outcome.done():
            return
        if isinstance(outcome, Exception):
            self.outcome.set_exception(outcome)
        else:
            self.outcome.set_result(outcome)

    def answer(self, reply: Table) -> None:
        if (failure := reply.failure) is None:
            self.finish(reply)
            return
        code = cast(Code, name_of("ErrorCode", failure.code) or "InternalFailure")
        detail = reply.payload or None
        if reply.format == JSON.format:
            with contextlib.suppress(ValueError, RecursionError):
                detail = JSON.decode(reply.payload)
        message = failure.message or ""
        self.finish(
            SpotwireError(code, message, not_run=failure.notRun, detail=detail, error_id=failure.errorId)
        )

    def _dequeue(self) -> None:
        if self._queue is not None:
            del self._queue[self]
            self._queue = None

    def _stop_waiting(self) -> None:
        self._dequeue()
        self._runtime.waiting_bytes -= self._cost
        self._cost = 0
        if self._timer:
            self._timer.cancel()

    def _forget(self) -> None:
        self._stop_waiting()
        self._runtime.calls.discard(self)


def fail_all(calls: Iterable[Call], code: Code, message: str) -> None:
    for call in list(calls):
        call.fail(code, message)


class RoundRobin(Generic[T]):
    """CH-3."""

    def __init__(self) -> None:
        self._weights: dict[T, int] = {}
        self._scores: dict[T, int] = {}

    def choose(self, among: Iterable[T], weight_of: Callable[[T], int]) -> T | None:
        weights = {item: weight for item in among if (weight := weight_of(item)) > 0}
        if weights != self._weights:
            self._weights, self._scores = weights, dict.fromkeys(weights, 0)
        if not weights:
            return None
        for item, weight in weights.items():
            self._scores[item] += weight
        chosen = max(self._scores, key=self._scores.__getitem__)
        self._scores[chosen] -= sum(weights.values())
        return chosen
