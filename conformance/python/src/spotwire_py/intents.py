"""Standing instructions to dial (spec/links.md), given by the user or by descriptors (spec/discovery.md)."""

import asyncio
import random
import socket
import typing
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from .checks import is_loopback, peer_faults
from .config import Peer, Secured
from .runtime import Runtime, after
from .wire import HostState, Table


class Attempt(typing.Protocol):
    """A dial, and the link or subscription that it becomes."""

    was_ready: bool
    on_end: list[Callable[[], object]]

    @property
    def ready(self) -> bool: ...

    def close(self) -> None: ...


@dataclass
class Intent:
    peer: Peer
    delay_ms: float
    attempt: Attempt | None = None
    timer: asyncio.TimerHandle | None = None
    tried: bool = False
    last_peer: str | None = None
    duplicate_of: str | None = None

    @property
    def ready(self) -> bool:
        return self.attempt is not None and self.attempt.ready


def is_open(descriptor: Table) -> bool:
    return bool(descriptor.endpoint) and descriptor.state not in (HostState.Draining, HostState.Stopped)


class Intents:
    def __init__(
        self,
        runtime: Runtime,
        part: Secured,
        dial: Callable[[Intent], Attempt],
        is_peer: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self.all: dict[str, Intent] = {}
        self._runtime = runtime
        self._part = part
        self._dial = dial
        self._is_peer = is_peer
        self._reported: set[str] = set()

    @property
    def settled(self) -> bool:
        """SD-1."""
        return all(intent.tried or intent.ready for intent in self.all.values())

    def add(self, peer: Peer) -> None:
        if (old := self.all.get(peer.endpoint)) and old.peer == peer:
            return
        self.remove(peer.endpoint)
        intent = self.all[peer.endpoint] = Intent(peer, self._runtime.settings.redial_min_ms)
        self._try(intent)

    def remove(self, endpoint: str) -> None:
        if intent := self.all.pop(endpoint, None):
            if intent.timer:
                intent.timer.cancel()
            if intent.attempt:
                intent.attempt.close()

    def clear(self) -> None:
        for endpoint in list(self.all):
            self.remove(endpoint)

    def _try(self, intent: Intent) -> None:
        intent.timer = None
        if self._runtime.stopping or (intent.duplicate_of and self._is_peer(intent.duplicate_of)):
            return
        intent.duplicate_of = None
        attempt = intent.attempt = self._dial(intent)
        attempt.on_end.append(lambda: self._retry(intent, attempt.was_ready))

    def _retry(self, intent: Intent, was_ready: bool) -> None:
        """LK-2."""
        intent.attempt, intent.tried = None, True
        if self.all.get(intent.peer.endpoint) is intent:
            settings = self._runtime.settings
            delay = settings.redial_min_ms if was_ready else intent.delay_ms
            intent.delay_ms = min(2 * delay, settings.redial_max_ms)
            intent.timer = after(delay * random.uniform(0.5, 1), lambda: self._try(intent))

    def wake(self, rid: str) -> None:
        """LK-3: the link to `rid` has ended."""
        for intent in self.all.values():
            if intent.duplicate_of == rid and not (intent.timer or intent.attempt):
                self._retry(intent, True)

    def obstacle(self, descriptor: Table) -> str | None:
        """DS-6."""
        trust = self._part.trust
        if descriptor.trustProfile != (trust.name if trust else None):
            return "its trust profile differs"
        if is_loopback(descriptor.endpoint) and descriptor.machine not in (None, socket.gethostname()):
            return f"its endpoint is loopback on another machine, {descriptor.machine}"
        return next(
            peer_faults(self._part, Peer(descriptor.endpoint, descriptor.rid, descriptor.publicKey)), None
        )

    def follow(self, descriptors: list[Table], wanted: Callable[[Table], bool] = lambda _: True) -> None:
        """DS-5 to DS-8, given the open descriptors."""
        sharing = Counter(descriptor.endpoint for descriptor in descriptors)
        peers: dict[str, Peer] = {}
        self._reported &= {descriptor.rid for descriptor in descriptors}
        for found in filter(wanted, descriptors):
            if not (obstacle := self.obstacle(found)):
                rid = found.rid if sharing[found.endpoint] == 1 else None
                peers[found.endpoint] = Peer(found.endpoint, rid, found.publicKey)
            elif found.rid not in self._reported:
                self._reported.add(found.rid)
                self._runtime.warn(f"{found.rid} is not dialed: {obstacle}")
        for endpoint, intent in list(self.all.items()):
            if intent.ready:
                peers.pop(endpoint, None)
            elif endpoint not in peers:
                self.remove(endpoint)
        for peer in peers.values():
            self.add(peer)
