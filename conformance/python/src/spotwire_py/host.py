"""A host: its parts, and how it starts and stops (spec/shutdown.md)."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from .call import Call, fail_all
from .checks import host_faults, peer_faults, refuse, weight_faults
from .client import Address, Caller, Metadata
from .config import Client, Mesh, Part, Peer, Publisher, Server, Settings, Store, Subscriber
from .contract import In, OneWay
from .errors import ConfigError, SpotwireError
from .fanout import Publishing, Subscribing
from .jobs import Jobs
from .lease import Lease
from .locator import Locator
from .multicast import Multicaster
from .node import Node
from .objects import Objects
from .routes import Routes
from .runtime import PeerEvent, Runtime, until
from .scripts import Scripts
from .sockets import Sockets
from .wire import HostState, Protocol, TargetKind, name_of


@dataclass(frozen=True)
class PeerSnapshot:
    rid: str
    generation: int
    state: str | int
    weights: dict[str, int]
    placement_weight: int | None


@dataclass(frozen=True)
class NodeSnapshot:
    mesh: str
    rid: str
    endpoint: str | None
    peers: list[PeerSnapshot]


@dataclass(frozen=True)
class Snapshot:
    state: str | int
    paused: bool
    nodes: list[NodeSnapshot]
    publishers: dict[str, str | None]
    """Each channel's endpoint."""
    subscribers: dict[str, list[str]]
    """The endpoints of each channel's ready publishers."""


def _state_name(state: int) -> str | int:
    return name_of("HostState", state) or state


class Host:
    """One running instance of Spotwire. `async with` starts it and shuts it down."""

    def __init__(
        self,
        *parts: Part,
        store: Store | None = None,
        settings: Settings | None = None,
        forward_metadata: Sequence[str] = (),
        logger: logging.Logger | None = None,
        on_event: Callable[[PeerEvent], object] | None = None,
    ) -> None:
        settings = settings or Settings()
        refuse(host_faults(parts, store, settings))
        runtime = self._runtime = Runtime(settings, logger or logging.getLogger("spotwire"), on_event)
        jobs = self._jobs = Jobs(runtime)
        self._caller = Caller(runtime, jobs, forward_metadata)
        self._nodes = [
            Node(runtime, jobs, part) for part in parts if isinstance(part, Mesh | Server | Client)
        ]
        self._publishers = {
            part.channel: Publishing(runtime, part) for part in parts if isinstance(part, Publisher)
        }
        self._subscribers = [
            Subscribing(runtime, jobs, part) for part in parts if isinstance(part, Subscriber)
        ]
        self._lease = Lease(runtime, Scripts(store, settings)) if store else None
        self._meshes: dict[str, Node] = {}
        self._channels: dict[str, Node] = {}
        self._multicasters: dict[str, Multicaster] = {}
        for node in self._nodes:
            if isinstance(node.part, Mesh):
                names = (*node.part.call, *(service.name for service in node.part.serve))
                self._meshes[node.mesh] = node
                self._channels |= dict.fromkeys(names, node)
                self._multicasters |= dict.fromkeys(names, Multicaster(node))
            elif isinstance(node.part, Client):
                self._channels[node.mesh] = node
        self._locating: tuple[Locator, Routes] | None = None
        if self._lease:
            self._enrol(self._lease)
        self._starting: asyncio.Task[None] | None = None
        self._stopping: asyncio.Task[None] | None = None
        self._hurried = False

    def _enrol(self, lease: Lease) -> None:
        for node in self._nodes:
            if isinstance(node.part, Server):
                lease.descriptors["server", node.mesh] = node.info
            elif isinstance(node.part, Client):
                if node.part.connect is None:
                    lease.followers["server", node.mesh] = node.follow
            elif node.part.is_automatic(True):
                lease.descriptors["node", node.mesh] = node.info
                lease.followers["node", node.mesh] = node.follow
        for channel, publisher in self._publishers.items():
            lease.descriptors["publisher", channel] = publisher.info
        for subscriber in self._subscribers:
            if subscriber.part.connect is None:
                lease.followers["publisher", subscriber.channel] = subscriber.intents.follow
        if with_role := {name: node for name, node in self._meshes.items() if node.info.role}:
            locator = Locator(self._runtime, lease, with_role)
            self._locating = (locator, Routes(locator))

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.shutdown()

    async def start(self) -> None:
        """Returns once the host is Serving. A host that fails to start is Stopped."""
        if self._starting or self._stopping:
            raise SpotwireError("InvalidOperation", "a host starts only once")
        self._runtime.sockets = Sockets(self._runtime.settings.message_bytes + Protocol.BATCH_SLACK_BYTES)
        self._starting = self._runtime.spawn(self._start())
        try:
            await self._starting
        except BaseException:
            if self._stopping:
                raise SpotwireError("ShuttingDown", "the host was shut down while it started") from None
            await self.stop()
            raise

    async def _start(self) -> None:
        """DS-4, SD-1."""
        lease = self._lease
        self._caller.started = True
        if lease:
            await lease.insist(lease.refresh)
        for node in self._nodes:
            node.bind()
        for publisher in self._publishers.values():
            publisher.bind()
        if lease:
            await lease.insist(lease.refresh)
            await lease.insist(lease.read_directory)
            lease.maintain()
        dialers: list[Node | Subscribing] = [*self._nodes, *self._subscribers]
        for dialer in dialers:
            for peer in () if isinstance(dialer.part, Server) else dialer.part.connect or ():
                dialer.intents.add(peer)
        await until(lambda: all(dialer.intents.settled for dialer in dialers))
        await until(lambda: all(node.is_dialed_by_all() for node in self._nodes), 1000)
        self._become(HostState.Serving)
        if lease:
            with contextlib.suppress(SpotwireError):  # The renewal tries again.
                await lease.refresh()

    def _become(self, state: int) -> None:
        self._runtime.state = state
        for info in (
            *(node.info for node in self._nodes),
            *(each.info for each in self._publishers.values()),
        ):
            info.state = state
            info.revision += 1
        self._announce(self._nodes)

    def _announce(self, nodes: list[Node]) -> None:
        for node in nodes:
            node.announce()
        if self._lease:
            self._lease.changed.set()

    async def shutdown(self) -> None:
        """Finishes the work that it has, for at most the drain timeout, and stops."""
        if not self._stopping:
            if self._starting:
                self._starting.cancel()
            self._become(HostState.Draining)
            self._stopping = asyncio.create_task(self._shut_down())
        await asyncio.shield(self._stopping)

    async def stop(self) -> None:
        """Stops at once, and fails what is under way."""
        self._hurried = True
        await self.shutdown()

    def _is_drained(self) -> bool:
        return not (self._jobs.total or self._runtime.calls) and all(
            node.is_drained() for node in self._nodes
        )

    async def _shut_down(self) -> None:
        runtime = self._runtime
        for subscriber in self._subscribers:
            subscriber.intents.clear()
        await until(lambda: self._hurried or self._is_drained(), runtime.settings.drain_timeout_ms)
        self._jobs.abort()
        fail_all(runtime.calls, "ShuttingDown", "this host has stopped")
        for node in self._nodes:
            node.say_goodbye()
        await until(lambda: self._hurried or not any(node.links for node in self._nodes))
        await until(lambda: self._hurried or not self._jobs.total, runtime.settings.send_timeout_ms)  # SD-8
        self._jobs.abort()
        for node in self._nodes:
            node.close()
        for publisher in self._publishers.values():
            publisher.close()
        # A library may swallow a cancellation that meets the end of its own wait.
        while runtime.tasks:
            for task in runtime.tasks:
                task.cancel()
            await asyncio.wait(runtime.tasks, timeout=0.05)
        if self._lease:
            await self._lease.close()
        if self._starting:
            await runtime.sockets.close()
        runtime.state = HostState.Stopped

    def channel(self, name: str) -> Address:
        """Each call goes to one of the nodes that serve the channel."""
        if not (node := self._channels.get(name)):
            raise SpotwireError("NotConfigured", f"no mesh or client of this host lists the channel {name}")
        return Address(self._caller, node.submit, kind=TargetKind.Channel, target=name)

    def node(self, mesh: str, rid: str, contract: str) -> Address:
        """Each call goes to this node."""
        if not (node := self._meshes.get(mesh)):
            raise SpotwireError("NotConfigured", f"this host has no node in the mesh {mesh}")
        return Address(
            self._caller, lambda call: node.submit(call, rid), kind=TargetKind.Node, target=contract
        )

    def spots(self, type: str, *, mesh: str | None = None) -> Objects:
        """With `mesh`, new ones are placed only there."""
        return self._objects(TargetKind.Spot, type, mesh)

    def actors(self, type: str, *, mesh: str | None = None) -> Objects:
        return self._objects(TargetKind.Actor, type, mesh)

    def _objects(self, kind: int, type_: str, mesh: str | None) -> Objects:
        if not self._locating or (mesh is not None and mesh not in self._locating[0].nodes):
            raise SpotwireError("NotConfigured", f"this host needs the role Client in {mesh or 'a mesh'}")
        return Objects(self._caller, *self._locating, kind, type_, mesh)

    async def multicast(
        self, channel: str, topic: str, method: OneWay[In], payload: In, *, metadata: Metadata = None
    ) -> None:
        """Gives an event to each Spot that subscribes to the topic."""
        if not (multicaster := self._multicasters.get(channel)):
            raise SpotwireError("NotConfigured", f"no mesh of this host lists the channel {channel}")
        event = self._caller.frame(
            "Multicast", method.payload, payload, metadata, channel=channel, topic=topic, packet=method.packet
        )
        multicaster.submit(call := Call(self._runtime, event))
        await call.outcome

    def publish(
        self,
        channel: str,
        method: OneWay[In],
        payload: In,
        *,
        topic: str | None = None,
        metadata: Metadata = None,
    ) -> None:
        """Gives a fanout event to the subscribers that are connected."""
        if not (publisher := self._publishers.get(channel)):
            raise SpotwireError("NotConfigured", f"this host does not publish the channel {channel}")
        names = {
            "channel": channel,
            "topic": method.packet if topic is None else topic,
            "packet": method.packet,
        }
        publisher.publish(self._caller.frame("Multicast", method.payload, payload, metadata, **names))

    def _manual(self, mesh: str) -> Node:
        node = self._meshes.get(mesh)
        if not node or (self._lease and ("node", mesh) in self._lease.followers):
            raise ConfigError(f"this host has no manual node in the mesh {mesh}")
        if not self._starting:
            raise SpotwireError("InvalidOperation", "this host has not been started")
        return node

    def connect(self, mesh: str, peer: Peer) -> None:
        """Keeps a link to `peer` from now on."""
        node = self._manual(mesh)
        refuse(peer_faults(node.part, peer))
        node.intents.add(peer)

    def disconnect(self, mesh: str, endpoint: str) -> None:
        self._manual(mesh).intents.remove(endpoint)

    def set_weight(self, channel: str, weight: int) -> None:
        refuse(weight_faults(weight))
        for node in self._nodes:
            for served in node.info.channels:
                if served.name == channel:
                    served.weight = weight
                    node.info.revision += 1
                    self._announce([node])
                    return
        raise ConfigError(f"this host does not serve the channel {channel}")

    def snapshot(self) -> Snapshot:
        def peers(node: Node) -> list[PeerSnapshot]:
            return [
                PeerSnapshot(
                    info.rid,
                    info.generation,
                    _state_name(info.state),
                    {channel.name: channel.weight for channel in info.channels},
                    info.placement.weight if info.placement else None,
                )
                for info in (link.peer for link in node.peers.values())
            ]

        return Snapshot(
            _state_name(self._runtime.state),
            self._jobs.paused,
            [NodeSnapshot(node.mesh, node.info.rid, node.info.endpoint, peers(node)) for node in self._nodes],
            {channel: publisher.info.endpoint for channel, publisher in self._publishers.items()},
            {
                each.channel: [endpoint for endpoint, intent in each.intents.all.items() if intent.ready]
                for each in self._subscribers
            },
        )
