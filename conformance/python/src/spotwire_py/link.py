"""One link, from either end: its handshake, its liveness and its end (spec/handshake.md, spec/links.md)."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from .errors import Malformed, SpotwireError
from .outbox import Outbox, cost_of
from .runtime import after, now_ms
from .wire import (
    ENUMS,
    HostState,
    Lane,
    Protocol,
    RejectReason,
    Table,
    decode_batch,
    encode_frame,
    kind_of,
    new,
)

if TYPE_CHECKING:
    from .config import Peer
    from .node import Node

# FR-10
_LANES: dict[str, int | None] = {
    **dict.fromkeys(("Routed", "Multicast", "Sealed"), Lane.Application),
    **dict.fromkeys(("Reply", "Credit", "Update", "Pause", "Reroute"), Lane.Completion),
    "Beacon": None,
}


class Connection:
    """One lane. It gathers frames into batches (FR-5)."""

    def __init__(self, link: "Link", lane: int, transmit: Callable[[bytes], object]) -> None:
        self.link = link
        self.lane = lane
        self.greeted = False
        self.said_goodbye = False
        self.heard_at = now_ms()
        self.batch = bytearray()
        self._transmit = transmit
        link.connections.append(self)

    def write(self, frame: bytes) -> None:
        if len(self.batch) > Protocol.BATCH_BYTES:
            self.flush()
        if not self.batch:
            asyncio.get_running_loop().call_soon(self.flush)
        self.batch += frame

    def flush(self) -> None:
        if batch := bytes(self.batch):
            self.batch.clear()
            self._transmit(batch)

    def read(self, parts: list[bytes]) -> None:
        if self.link.state == "ended":
            return
        self.heard_at = now_ms()
        try:
            if len(parts) != 1 or len(parts[0]) > self.link.runtime.batch_bytes:
                raise Malformed("a message has several parts, or is too long")
            for frame, length in decode_batch(parts[0]):
                if frame is not None:
                    self.link.take(self, frame, length)
        except Malformed as error:
            self.link.reject(RejectReason.ProtocolError, str(error))


class Link:
    outbox: Outbox

    def __init__(self, node: "Node", dialed: "Peer | None" = None) -> None:
        self.node = node
        self.runtime = node.runtime
        self.dialed = dialed
        self.state: Literal["opening", "ready", "closing", "ended"] = "opening"
        self.connections: list[Connection] = []
        self.hello: Table = None
        self.peer: Table = None
        self.reached: str | None = None
        self.reason: int | None = None
        self.was_ready = False
        self.orderly = False
        self.sealed = False
        self.on_end: list[Callable[[], object]] = []
        self.told_revision: int = node.info.revision
        self._allowance = self.runtime.settings.window_bytes
        self._due = 0
        self._pings: dict[int, int] = {}
        self._last_ping = 0
        self._replied = self._replies_read = self._replied_at_ping = 0
        self._timer = after(
            self.runtime.settings.handshake_timeout_ms,
            lambda: self.reject(RejectReason.Timeout, "the handshake took too long"),
        )
        node.links.add(self)

    @property
    def ready(self) -> bool:
        return self.state == "ready"

    def send(self, frame: Table) -> None:
        """On the lane of FR-10, or on each."""
        if self.state in ("opening", "ready"):
            data = encode_frame(frame)
            for connection in self.connections:
                if _LANES.get(kind_of(frame), connection.lane) == connection.lane:
                    connection.write(data)

    def take(self, connection: Connection, frame: Table, length: int) -> None:
        kind = kind_of(frame)
        if self.state == "ended":
            return
        if kind == "Reject":
            self.reached, self.reason = frame.rid or self.reached, frame.reason
            self.end(f"it was refused there: {frame.message}")
        elif not connection.greeted:
            self._greet(connection, kind, frame)
        elif kind in ("Hello", "Accept", "Confirm") or _LANES.get(kind, connection.lane) != connection.lane:
            raise Malformed(f"{kind} is out of place")
        elif len(getattr(frame, "payload", b"")) > self.runtime.settings.message_bytes:
            raise Malformed("a payload is longer than message_bytes")
        elif kind in ("Routed", "Multicast"):
            cost = cost_of(frame, length)
            if cost and self._allowance <= 0:
                raise Malformed("a frame came with no credit")
            self._allowance -= cost
            if self.ready or not getattr(frame, "callId", 0):
                self.node.receive(self, frame, cost)
        elif kind == "Goodbye":
            connection.said_goodbye = self.orderly = True
            if all(each.said_goodbye for each in self.connections):
                self.send(frame)
                self.end(None)
        elif self.ready:
            self._control(connection, kind, frame)

    def _greet(self, connection: Connection, kind: str, frame: Table) -> None:
        """HS-5 to HS-8."""
        if not self.dialed and self.hello is None:
            if kind != "Hello":
                raise Malformed(f"{kind} came before Hello")
            self.node.pair(connection, frame)
        elif kind == "Ping" and frame.id == 0:
            pass
        elif kind != ("Accept" if self.dialed else "Confirm") or not (self.dialed or self.peer):
            raise Malformed(f"{kind} came during the handshake")
        else:
            connection.greeted = True
            if self.state == "opening":
                self.node.conclude(self, frame)

    def open(self, limits: Table) -> None:
        self.state, self.was_ready = "ready", True
        self.connections.sort(key=lambda connection: connection.lane)
        self.outbox = Outbox(limits, self.connections[Lane.Application].write)
        self._timer.cancel()
        if self.peer is not self.node.info:
            self._watch()
        if self.peer.state == HostState.Draining:
            self.outbox.seal()

    def _control(self, connection: Connection, kind: str, frame: Table) -> None:
        match kind:
            case "Ping" if frame.id:
                connection.write(encode_frame(new("Pong", id=frame.id)))
            case "Pong" if connection.lane == Lane.Completion and frame.id in self._pings:
                self._replies_read = self._pings[frame.id]
                self._pings = {id_: sent for id_, sent in self._pings.items() if id_ > frame.id}
            case "Reply":
                self.outbox.answer(frame)
            case "Credit":
                self.outbox.credit(frame.bytes)
            case "Pause":
                self.outbox.pause((frame.kind, frame.target), frame.forMs)
            case "Reroute":
                self.node.on_reroute(self, (frame.kind, frame.target))
            case "Sealed":
                self.sealed = self.runtime.stopping
            case "Update" if frame.generation == self.peer.generation and frame.revision > self.peer.revision:
                self._update(frame)

    def _update(self, update: Table) -> None:
        """HS-15."""
        peer = self.peer
        if sorted(c.name for c in update.channels) != sorted(c.name for c in peer.channels):
            raise Malformed("an Update changes the set of channels")
        if max((update.placementWeight, *(c.weight for c in update.channels))) > Protocol.MAX_WEIGHT:
            raise Malformed("a weight is too large")
        if update.state == HostState.Draining != peer.state:
            self.outbox.seal()
        peer.revision, peer.state, peer.channels = update.revision, update.state, update.channels
        if peer.placement:
            peer.placement.weight = update.placementWeight
        self.node.route_waiting()

    def repay(self, cost: int) -> None:
        """FC-4."""
        self._due += cost
        if 2 * self._due >= self.runtime.settings.window_bytes:
            self.send(new("Credit", bytes=self._due))
            self._allowance += self._due
            self._due = 0

    def reply(self, call_id: int, outcome: dict[str, object] | SpotwireError) -> None:
        """`outcome` is the Reply's fields, or a failure."""
        if not (call_id and self.ready):
            return
        settings, unread = self.runtime.settings, self._replied - self._replies_read
        cap = settings.unread_reply_bytes
        if unread >= 2 * cap and self is not self.node.own:
            self.reject(RejectReason.Timeout, "it does not read its replies")
            return
        reply = new("Reply", callId=call_id, **(outcome if isinstance(outcome, dict) else failure(outcome)))
        size, limit = len(reply.payload), min(settings.message_bytes, self.outbox.message_bytes)
        if size > limit or (size and unread > cap):
            why = (
                f"the reply is {size} bytes; the limit is {limit}"
                if size > limit
                else "too many unread replies"
            )
            reply = new(
                "Reply", callId=call_id, **failure(SpotwireError("CapacityExceeded", why, not_run=False))
            )
        data = encode_frame(reply)
        self.connections[Lane.Completion].write(data)
        self._replied += len(data)
        if self._replied - self._replied_at_ping > cap // 4:
            self.ping()  # FC-9

    def ping(self) -> None:
        self._last_ping = self._last_ping % 0xFFFFFFFF + 1
        self._pings[self._last_ping] = self._replied_at_ping = self._replied
        self.send(new("Ping", id=self._last_ping))

    def _watch(self) -> None:
        """LK-7, LK-8."""
        settings = self.runtime.settings
        due = now_ms() + settings.ping_interval_ms

        def tick() -> None:
            stalled = now_ms() - due
            for connection in self.connections:
                connection.heard_at = min(now_ms(), connection.heard_at + stalled)
            if any(now_ms() - each.heard_at >= settings.dead_interval_ms for each in self.connections):
                self.reject(RejectReason.Timeout, "a lane fell silent")
            else:
                self.ping()
                self._watch()

        self._timer = after(settings.ping_interval_ms, tick)

    def reject(self, reason: int, message: str) -> None:
        """HS-12."""
        if self.state != "ended":
            self.reason = reason
            self.send(new("Reject", reason=reason, message=message, rid=self.node.info.rid))
            self.end(message)

    def close(self) -> None:
        """SD-8."""
        if self.state == "opening":
            self.reject(RejectReason.ShuttingDown, "the link is no longer wanted")
        elif self.ready:
            self.orderly = True
            self.send(new("Goodbye"))
            self._leave("closing", "it was closed")
            self._timer = after(self.runtime.settings.handshake_timeout_ms, lambda: self.end(None))

    def _leave(self, state: Literal["closing", "ended"], why: str) -> None:
        was_ready, self.state = self.ready, state
        self._timer.cancel()
        if was_ready:
            self.outbox.close(f"the link to {self.peer.rid} has ended: {why}")
            self.node.lose(self)

    def end(self, fault: str | None) -> None:
        if self.state == "ended":
            return
        expected = (None, RejectReason.Duplicate, RejectReason.NotNeeded, RejectReason.ShuttingDown)
        if fault and self.reason not in expected and not self.orderly:
            whom = self.reached or (self.dialed.endpoint if self.dialed else "a dialer")
            self.runtime.warn(f"the link to {whom} in {self.node.mesh} has ended: {fault}")
        self._leave("ended", fault or "it was closed")
        self.node.links.discard(self)
        for connection in self.connections:
            connection.flush()
        for action in self.on_end:
            action()


def failure(error: SpotwireError) -> dict[str, object]:
    """The fields of a Reply that fails. The message is cut so that the frame stays within FR-8."""
    code, message = ENUMS["ErrorCode"][1][error.code], error.message[:4096].encode(errors="replace").decode()
    return {
        "failure": new("Failure", code=code, notRun=error.not_run, message=message, errorId=error.error_id)
    }
