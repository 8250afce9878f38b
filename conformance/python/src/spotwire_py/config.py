"""What a host is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from .contract import Service

MIB = 1 << 20


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of spec/README.md."""

    send_timeout_ms: int = 1000
    request_timeout_ms: int = 30_000
    handshake_timeout_ms: int = 5000
    ping_interval_ms: int = 5000
    dead_interval_ms: int = 15_000
    redial_min_ms: int = 100
    redial_max_ms: int = 3000
    drain_timeout_ms: int = 25_000
    message_bytes: int = 16 * MIB
    metadata_bytes: int = 4096
    window_bytes: int = MIB
    job_queue_bytes: int = 64 * MIB
    waiting_bytes: int = 256 * MIB
    unread_reply_bytes: int = 256 * MIB
    handlers_in_flight: int = 1024
    multicasts_in_flight: int = 1024
    store_timeout_ms: int = 2000
    lease_ms: int = 15_000
    renew_interval_ms: int = 3000
    lease_margin_ms: int = 3000
    route_cache_ms: int = 15_000
    follow_ms: int = 30_000


@dataclass(frozen=True)
class Trust:
    """A trust profile (spec/security.md), with keys in Z85."""

    name: str
    public_key: str
    secret_key: str = field(repr=False)
    allow: Sequence[str] = ()

    def allows(self, key: str | None) -> bool:
        return key == self.public_key or key in self.allow


@dataclass(frozen=True)
class Peer:
    """Somewhere to keep a link to (LK-1)."""

    endpoint: str
    expected_rid: str | None = None
    server_key: str | None = None


@dataclass(frozen=True)
class Store:
    """The Redis that hosts find each other and objects in."""

    url: str = field(repr=False)
    namespace: str = "default"
    key_prefix: str = ""


@dataclass(frozen=True, kw_only=True)
class Secured:
    trust: Trust | None = None
    insecure: bool = False


@dataclass(frozen=True, kw_only=True)
class Listening(Secured):
    listen: str = "tcp://127.0.0.1:0"
    advertise: str | None = None


@dataclass(frozen=True)
class Mesh(Listening):
    """A host's node in one mesh. By default discovery is automatic if there is a store and no `connect`."""

    name: str
    serve: Sequence[Service] = ()
    call: Sequence[str] = ()
    contracts: Sequence[Service] = ()
    connect: Sequence[Peer] = ()
    role: Literal["None", "Client"] = "None"
    discovery: Literal["automatic", "manual"] | None = None
    rid: str | None = None
    rid_prefix: str | None = None

    def is_automatic(self, has_store: bool) -> bool:
        return self.discovery == "automatic" if self.discovery else has_store and not self.connect


@dataclass(frozen=True)
class Server(Listening):
    """Serves a ClientServer channel."""

    service: Service


@dataclass(frozen=True)
class Client(Secured):
    """Calls a ClientServer channel. Without `connect` it finds the servers in the store."""

    channel: str
    connect: Sequence[Peer] | None = None


@dataclass(frozen=True)
class Publisher(Listening):
    """Publishes a fanout channel."""

    channel: str


@dataclass(frozen=True)
class Subscriber(Secured):
    """Handles a fanout channel's events. A topic filter is exact, or a prefix and `*`."""

    service: Service
    connect: Sequence[Peer] | None = None
    topics: Sequence[str] | None = None


Part = Mesh | Server | Client | Publisher | Subscriber
