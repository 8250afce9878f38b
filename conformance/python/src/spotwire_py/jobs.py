"""Queues the calls that come, and runs their handlers (CL-9 to CL-11, CH-9, FC-6)."""

import asyncio
import uuid
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from .contract import Context, Refusal, Request, Service, decode, encode
from .errors import SpotwireError
from .link import failure
from .runtime import Runtime, now_ms
from .wire import Protocol, Table

Answer = Callable[[dict[str, object] | SpotwireError], None]


@dataclass(eq=False)
class Job:
    service: Service
    packet: str
    context: Context
    value: Any
    cost: int
    expires_at: float
    answer: Answer | None


@dataclass
class _Line:
    queued: deque[Job] = field(default_factory=deque)
    running: int = 0


current_job: ContextVar[Job | None] = ContextVar("spotwire_job", default=None)


def check_metadata(entries: list[Table], limit: int) -> None:
    """CL-12."""
    size = sum(len(entry.key.encode()) + len(entry.value.encode()) for entry in entries)
    if size > limit or len(entries) > Protocol.MAX_METADATA_PAIRS:
        raise SpotwireError(
            "CapacityExceeded",
            f"metadata is {len(entries)} pairs and {size} bytes; "
            f"the limits are {Protocol.MAX_METADATA_PAIRS} pairs and metadata_bytes, {limit}",
        )


class Jobs:
    def __init__(self, runtime: Runtime) -> None:
        self.paused = False
        self.total = 0
        self.running: dict[Job, asyncio.Task[None]] = {}
        self.on_resume: list[Callable[[], object]] = []
        self._runtime = runtime
        self._lines: dict[Service, _Line] = {}

    def add(
        self, service: Service | None, frame: Table, cost: int, answer: Answer | None, **told: Any
    ) -> None:
        """Raises the refusal of CL-11, if there is one. A send has no `answer`."""
        settings = self._runtime.settings
        if service is None or frame.packet not in service.methods:
            raise SpotwireError("NotFound", "there is no such target, or it has no such packet")
        method, _ = service.methods[frame.packet]
        if isinstance(method, Request) != (answer is not None):
            raise SpotwireError("TypeMismatch", f"{frame.packet} is {'one-way' if answer else 'a request'}")
        check_metadata(frame.metadata, settings.metadata_bytes)
        value = decode(method.payload, frame, not_run=True)
        metadata = {entry.key: entry.value for entry in frame.metadata}
        context = Context(metadata, traceparent=frame.traceparent, tracestate=frame.tracestate, **told)
        expires_at = now_ms() + frame.timeLeftMs if answer and frame.timeLeftMs else float("inf")
        line = self._lines.setdefault(service, _Line())
        line.queued.append(Job(service, frame.packet, context, value, cost, expires_at, answer))
        self.total += cost
        self.paused = self.paused or self.total >= 0.8 * settings.job_queue_bytes
        self._start(line)

    def _start(self, line: _Line) -> None:
        while line.queued and line.running < self._runtime.settings.handlers_in_flight:
            job = line.queued.popleft()
            line.running += 1
            self.running[job] = asyncio.create_task(self._run(job, line))

    async def _run(self, job: Job, line: _Line) -> None:
        current_job.set(job)
        outcome = await self._handle(job)
        if not self.running.pop(job, None):
            return
        if job.answer:
            job.answer(outcome)
        line.running -= 1
        self.total -= job.cost
        self._start(line)
        if self.paused and self.total <= 0.6 * self._runtime.settings.job_queue_bytes:
            self.paused = False
            actions, self.on_resume = self.on_resume, []
            for action in actions:
                action()

    async def _handle(self, job: Job) -> dict[str, object] | SpotwireError:
        if now_ms() >= job.expires_at:
            return SpotwireError("DeadlineExceeded", "the request expired in the queue")
        method, handler = job.service.methods[job.packet]
        try:
            result = await handler(job.context, job.value)
            return encode(method.result, result) if isinstance(method, Request) else {}
        except Refusal as refusal:
            if not job.answer:
                self._runtime.warn(f"{job.service.name}.{job.packet} refused a send: {refusal}")
            return failure(SpotwireError("Rejected", str(refusal), not_run=False)) | refusal.fields
        except (Exception, asyncio.CancelledError) as error:
            # ER-4. A handler that awaits something that was cancelled has failed too.
            error_id = str(uuid.uuid4())
            if job in self.running:
                self._runtime.warn(
                    f"{job.service.name}.{job.packet} failed, with the error id {error_id}", error
                )
            return SpotwireError("InternalFailure", "the handler failed", not_run=False, error_id=error_id)

    def abort(self) -> None:
        """SD-7."""
        running, self.running = self.running, {}
        for task in running.values():
            task.cancel()
        for job in (*running, *(job for line in self._lines.values() for job in line.queued)):
            if job.answer:
                job.answer(SpotwireError("ShuttingDown", "the host has stopped", not_run=job not in running))
            else:
                self._runtime.warn(
                    f"the host stopped before {job.service.name}.{job.packet} had been handled"
                )
        self._lines.clear()
        self.total, self.paused = 0, False
