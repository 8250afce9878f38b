"""What an application makes calls with."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .call import Call
from .contract import Codec, In, OneWay, Out, Request, decode, encode
from .errors import SpotwireError
from .jobs import Jobs, check_metadata, current_job
from .runtime import Runtime
from .wire import HostState, Table, is_name, new

Metadata = Mapping[str, str] | None


def check_names(*names: str | None) -> None:
    for name in names:
        if name is not None and not is_name(name):
            raise SpotwireError("InvalidOperation", f"{name[:300]!r} is not 1 to 255 bytes of UTF-8")


class Caller:
    """The checks that every call passes before it is sent."""

    def __init__(self, runtime: Runtime, jobs: Jobs, forward_metadata: Sequence[str]) -> None:
        self.runtime = runtime
        self.started = False
        self._jobs = jobs
        self._forward = forward_metadata

    def check_state(self) -> None:
        """SD-5."""
        state = self.runtime.state
        if state == HostState.Stopped or (
            state == HostState.Draining and current_job.get() not in self._jobs.running
        ):
            raise SpotwireError("ShuttingDown", "this host is shutting down")
        if not self.started:
            raise SpotwireError("InvalidOperation", "this host has not been started")

    def timeout(self, timeout_ms: int | None) -> int:
        if timeout_ms is None:
            return self.runtime.settings.request_timeout_ms
        if not (isinstance(timeout_ms, int) and 0 < timeout_ms < 2**32):
            raise SpotwireError(
                "InvalidOperation", f"timeout_ms is a positive whole number, not {timeout_ms}"
            )
        return timeout_ms

    def frame(self, table: str, codec: Codec[Any], value: Any, metadata: Metadata, **fields: Any) -> Table:
        self.check_state()
        check_names(*(field for field in fields.values() if isinstance(field, str)))
        settings, job = self.runtime.settings, current_job.get()
        handled = job.context.metadata if job else {}
        pairs = {key: handled[key] for key in self._forward if key in handled} | dict(metadata or {})
        entries = [new("MetadataEntry", key=key, value=text) for key, text in pairs.items()]
        try:
            check_metadata(entries, settings.metadata_bytes)
        except (AttributeError, UnicodeEncodeError):
            raise SpotwireError("InvalidOperation", "metadata is not all Unicode text") from None
        frame = new(table, metadata=entries, **fields, **encode(codec, value))
        if (size := len(frame.payload)) > settings.message_bytes:
            raise SpotwireError(
                "CapacityExceeded",
                f"the payload is {size} bytes; message_bytes allows {settings.message_bytes}",
            )
        return frame


class Address:
    """A channel, a node's contract, a Spot or an Actor. To cancel a call, cancel the task that awaits it."""

    def __init__(self, caller: Caller, submit: Callable[[Call], None], **fields: object) -> None:
        self._caller = caller
        self._submit = submit
        self._fields = fields

    async def request(
        self,
        method: Request[In, Out],
        payload: In,
        *,
        metadata: Metadata = None,
        timeout_ms: int | None = None,
        idempotency_key: str | None = None,
    ) -> Out:
        """A durable object answers a repeat of `idempotency_key` with its first reply (DU-5)."""
        reply = await self._call(method, payload, metadata, self._caller.timeout(timeout_ms), idempotency_key)
        return decode(method.result, reply, not_run=False)

    async def send(
        self,
        method: OneWay[In],
        payload: In,
        *,
        metadata: Metadata = None,
        idempotency_key: str | None = None,
    ) -> None:
        """Returns once the message is on a link, which does not show that it was handled."""
        await self._call(method, payload, metadata, 0, idempotency_key)

    async def _call(
        self,
        method: Request[In, Any] | OneWay[In],
        payload: In,
        metadata: Metadata,
        timeout_ms: int,
        key: str | None,
    ) -> Table:
        fields = {**self._fields, "packet": method.packet, "idempotencyKey": key}
        frame = self._caller.frame("Routed", method.payload, payload, metadata, **fields)
        self._submit(call := Call(self._caller.runtime, frame, timeout_ms))
        return await call.outcome
