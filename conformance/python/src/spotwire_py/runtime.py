"""What all the parts of one host share."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from .config import Settings
from .sockets import Sockets
from .wire import HostState, Protocol

if TYPE_CHECKING:
    from .call import Call

T = TypeVar("T")


@dataclass(frozen=True)
class PeerEvent:
    type: Literal["peer_ready", "peer_lost"]
    mesh: str
    rid: str


def now_ms() -> float:
    return monotonic() * 1000


def after(ms: float, action: Callable[[], object]) -> asyncio.TimerHandle:
    return asyncio.get_running_loop().call_later(ms / 1000, action)


async def until(holds: Callable[[], object], timeout_ms: float = float("inf")) -> bool:
    """Polls, so it is for what is rare: starting, stopping, and waiting for a node to appear."""
    deadline = now_ms() + timeout_ms
    while not holds():
        if now_ms() >= deadline:
            return False
        await asyncio.sleep(0.004)
    return True


class Runtime:
    sockets: Sockets

    def __init__(
        self, settings: Settings, logger: logging.Logger, on_event: Callable[[PeerEvent], object] | None
    ) -> None:
        self.settings = settings
        self.batch_bytes = settings.message_bytes + Protocol.BATCH_SLACK_BYTES
        self.state: int = HostState.Preparing
        self.calls: set[Call] = set()
        self.waiting_bytes = 0
        self.tasks: set[asyncio.Task[Any]] = set()
        self._logger = logger
        self._on_event = on_event

    @property
    def stopping(self) -> bool:
        return self.state >= HostState.Draining

    def warn(self, message: str, error: BaseException | None = None) -> None:
        with contextlib.suppress(Exception):  # ER-5
            self._logger.log(logging.ERROR if error else logging.WARNING, "%s", message, exc_info=error)

    def emit(self, event: PeerEvent) -> None:
        try:
            if self._on_event:
                self._on_event(event)
        except Exception as error:
            self.warn("on_event failed", error)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """The task is cancelled when the host stops."""
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        return task
