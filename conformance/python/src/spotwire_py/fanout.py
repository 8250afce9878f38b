"""Events over PUB and SUB (spec/fanout.md)."""

import asyncio
from collections.abc import Callable

import zmq

from .admission import describe
from .config import Peer, Publisher, Subscriber
from .errors import Malformed, SpotwireError
from .intents import Intents
from .jobs import Jobs
from .outbox import cost_of
from .runtime import Runtime, after, now_ms
from .sockets import LINGER_MS, Socket
from .wire import Table, decode_batch, encode_frame, kind_of, new

# FO-3: the events that are queued for one subscriber.
_BACKLOG = 10_000


class Publishing:
    def __init__(self, runtime: Runtime, part: Publisher) -> None:
        self.part = part
        self.info = describe(part.trust)
        self._runtime = runtime
        self._socket: Socket | None = None
        self._sequence = 0

    def bind(self) -> None:
        self._socket = self._runtime.sockets.open(zmq.XPUB, self._subscribed)
        self._socket.raw.xpub_verbose = True
        self._socket.raw.sndhwm = _BACKLOG
        self.info.endpoint = self._runtime.sockets.bind(self._socket, self.part)
        self._runtime.spawn(self._beacons())

    def _subscribed(self, parts: list[bytes]) -> None:
        if parts[0].startswith(b"\x01"):
            self._beacon()

    async def _beacons(self) -> None:
        while True:
            self._beacon()
            # Timers fire late, and FO-4 promises a Beacon within the interval.
            await asyncio.sleep(0.9 * self._runtime.settings.ping_interval_ms / 1000)

    def _beacon(self) -> None:
        interval = self._runtime.settings.ping_interval_ms
        self._send(new("Beacon", channel=self.part.channel, intervalMs=interval))

    def publish(self, event: Table) -> None:
        self._sequence += 1
        self._send(event)

    def _send(self, frame: Table) -> None:
        frame.sequence = self._sequence
        if self._socket:
            self._socket.send(encode_frame(frame))

    def close(self) -> None:
        if self._socket:
            self._socket.close(LINGER_MS)


class Subscribing:
    def __init__(self, runtime: Runtime, jobs: Jobs, part: Subscriber) -> None:
        self.runtime = runtime
        self.part = part
        self.channel = part.service.name
        self.intents = Intents(runtime, part, lambda intent: _Feed(self, intent.peer))
        self._jobs = jobs
        self._dropped = 0

    def take(self, event: Table, length: int) -> None:
        topics = self.part.topics
        if topics is not None and not any(
            event.topic.startswith(topic[:-1]) if topic.endswith("*") else event.topic == topic
            for topic in topics
        ):
            return
        if self._jobs.paused:  # FO-9
            if not self._dropped:
                self._jobs.on_resume.append(self._report_drops)
            self._dropped += 1
            return
        try:
            self._jobs.add(
                self.part.service,
                event,
                cost_of(event, length),
                None,
                channel=self.channel,
                topic=event.topic,
            )
        except SpotwireError as refusal:
            self.runtime.warn(f"the event {self.channel}.{event.packet} was dropped: {refusal}")

    def _report_drops(self) -> None:
        self.runtime.warn(
            f"{self._dropped} events of {self.channel} were dropped while the job queue was full"
        )
        self._dropped = 0


class _Feed:
    """The connection to one publisher (FO-5, FO-6)."""

    def __init__(self, owner: Subscribing, peer: Peer) -> None:
        self.ready = self.was_ready = False
        self.on_end: list[Callable[[], object]] = []
        self._owner = owner
        self._endpoint = peer.endpoint
        self._settings = owner.runtime.settings
        self._sequence: int | None = None
        self._patience_ms = self._settings.dead_interval_ms
        self._deadline = now_ms() + self._settings.handshake_timeout_ms
        self._timer = after(self._settings.handshake_timeout_ms, self._check)
        self._socket = owner.runtime.sockets.dial(zmq.SUB, peer, owner.part.trust, self._read, self._lost)

    def _check(self) -> None:
        self._timer.cancel()
        if now_ms() >= self._deadline:
            self._socket.read_all()  # It may have been this host that was stalled.
        if now_ms() >= self._deadline:
            self._fail("it is silent")
        elif not self._socket.raw.closed:
            self._timer.cancel()
            self._timer = after(self._deadline - now_ms(), self._check)

    def _read(self, parts: list[bytes]) -> None:
        try:
            if len(parts) != 1:
                raise Malformed("a message has several parts")
            for frame, length in decode_batch(parts[0]):
                if frame is not None:
                    self._take(frame, length)
        except Malformed as error:
            self._fail(str(error))
            return
        self._deadline = now_ms() + self._patience_ms
        if not self.ready:
            self.ready = self.was_ready = True
            self._check()

    def _take(self, frame: Table, length: int) -> None:
        kind, channel = kind_of(frame), self._owner.channel
        if kind not in ("Multicast", "Beacon") or frame.channel != channel:
            raise Malformed(f"{kind} is out of place, or of another channel")
        if len(getattr(frame, "payload", b"")) > self._settings.message_bytes:
            raise Malformed("a payload is longer than message_bytes")
        if (
            self._sequence is not None
            and (missed := frame.sequence - self._sequence - (kind == "Multicast")) > 0
        ):
            self._owner.runtime.warn(f"{missed} events of {channel} were missed")
        self._sequence = frame.sequence
        if kind == "Beacon":
            self._patience_ms = max(self._settings.dead_interval_ms, 3 * frame.intervalMs)
        else:
            self._owner.take(frame, length)

    def _lost(self, refused: bool) -> None:
        self._socket.read_all()
        if refused:
            self._fail("the handshake failed; check trust profiles and keys")
        self.close()

    def _fail(self, why: str) -> None:
        if not self._socket.raw.closed:
            self._owner.runtime.warn(
                f"left the publisher of {self._owner.channel} at {self._endpoint}: {why}"
            )
            self.close()

    def close(self) -> None:
        if not self._socket.raw.closed:
            self.ready = False
            self._timer.cancel()
            self._socket.close()
            for action in self.on_end:
                action()
