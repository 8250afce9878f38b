"""Codecs, methods, and the services that handle them."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NoReturn, TypeVar

from .errors import SpotwireError
from .wire import PayloadFormat, Table

T = TypeVar("T")
In = TypeVar("In")
Out = TypeVar("Out")


@dataclass(frozen=True)
class Codec(Generic[T]):
    """How a payload is written (CL-2). `decode` raises any exception for one that does not fit."""

    format: int
    encode: Callable[[T], bytes]
    decode: Callable[[bytes], T]


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")


JSON: Codec[Any] = Codec(
    PayloadFormat.Json,
    lambda value: json.dumps(value, allow_nan=False, ensure_ascii=False, separators=(",", ":")).encode(),
    lambda data: json.loads(data.decode(), parse_constant=_not_json) if data else None,
)
NOTHING: Codec[None] = Codec(PayloadFormat.Json, lambda _: b"", lambda _: None)
BYTES: Codec[bytes] = Codec(PayloadFormat.Bytes, lambda data: bytes(memoryview(data)), bytes)


def encode(codec: Codec[T], value: T) -> dict[str, object]:
    """The fields of a frame that carry `value`."""
    try:
        return {"format": codec.format, "payload": codec.encode(value)}
    except Exception as error:
        raise SpotwireError("InvalidOperation", f"the payload does not encode: {error}") from error


def decode(codec: Codec[T], frame: Table, *, not_run: bool) -> T:
    try:
        if frame.format != codec.format:
            raise ValueError(f"its format is {frame.format}, not {codec.format}")
        return codec.decode(frame.payload)
    except Exception as error:
        raise SpotwireError("TypeMismatch", f"the payload does not fit: {error}", not_run=not_run) from error


@dataclass(frozen=True)
class Request(Generic[In, Out]):
    """A method that answers."""

    packet: str
    payload: Codec[In] = JSON
    result: Codec[Out] = JSON


@dataclass(frozen=True)
class OneWay(Generic[In]):
    """A method that does not."""

    packet: str
    payload: Codec[In] = JSON


class Refusal(Exception):
    """Raised by a handler, it reaches the caller as `Rejected` (ER-3)."""

    def __init__(self, message: str, detail: Any = None, codec: Codec[Any] = JSON) -> None:
        super().__init__(message)
        self.fields = {} if detail is None else encode(codec, detail)


@dataclass(frozen=True)
class Context:
    """What a handler is told. Only one for node direct has `mesh` and `source`, the caller's RID (CH-7)."""

    metadata: Mapping[str, str]
    channel: str | None = None
    mesh: str | None = None
    source: str | None = None
    topic: str | None = None
    traceparent: str | None = None
    tracestate: str | None = None


Handler = Callable[[Context, In], Awaitable[Out]]


class Service:
    """The handlers of a channel, or of a node contract. `weight` is a channel's share of calls (CH-3)."""

    def __init__(self, name: str, *, weight: int = 100) -> None:
        self.name = name
        self.weight = weight
        self.methods: dict[str, tuple[Request[Any, Any] | OneWay[Any], Handler[Any, Any]]] = {}

    def answer(self, method: Request[In, Out]) -> Callable[[Handler[In, Out]], Handler[In, Out]]:
        """Decorates the handler of a request."""
        return lambda handler: self._add(method, handler)

    def receive(self, method: OneWay[In]) -> Callable[[Handler[In, object]], Handler[In, object]]:
        """Decorates the handler of a one-way method or a fanout event."""
        return lambda handler: self._add(method, handler)

    def _add(self, method: Request[Any, Any] | OneWay[Any], handler: Handler[In, Out]) -> Handler[In, Out]:
        if method.packet in self.methods:
            raise ValueError(f"{self.name} already has a handler for {method.packet}")
        self.methods[method.packet] = (method, handler)
        return handler
