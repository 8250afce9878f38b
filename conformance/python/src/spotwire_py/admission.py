"""What a node says of itself, and whom it refuses (HS-1 to HS-9)."""

import secrets
import socket
import uuid
from typing import TYPE_CHECKING

from .config import Trust
from .wire import ObjectRole, Protocol, RejectReason, Table, is_name, new

if TYPE_CHECKING:
    from .link import Link

Verdict = tuple[int, str] | None


def random_id() -> int:
    return secrets.randbelow(2**64 - 1) + 1


def describe(trust: Trust | None, rid: str | None = None, prefix: str | None = None) -> Table:
    info = new(
        "NodeInfo", rid=rid or f"{prefix or 'node'}-{uuid.uuid4()}", generation=random_id(), revision=1
    )
    info.machine = socket.gethostname()
    if trust:
        info.trustProfile, info.publicKey = trust.name, trust.public_key
    return info


def need_link(one: Table, other: Table) -> bool:
    return any(info.role != ObjectRole.Client or info.channels for info in (one, other))


def _is_sound(greeting: Table) -> bool:
    info, limits = greeting.node, greeting.limits
    names = [channel.name for channel in info.channels]
    return (
        all(map(is_name, (info.rid, *names)))
        and len(set(names)) == len(names)
        and all(channel.weight <= Protocol.MAX_WEIGHT for channel in info.channels)
        and all((info.generation, info.revision, limits.windowBytes, limits.messageBytes))
        and getattr(greeting, "dialId", 1) != 0
    )


def _is_trusted(link: "Link", info: Table) -> bool:
    """SE-4."""
    if not (trust := link.node.part.trust):
        return info.trustProfile is None
    if link.dialed and info.publicKey != (link.dialed.server_key or trust.public_key):
        return False
    return info.trustProfile == trust.name and trust.allows(info.publicKey)


def judge(link: "Link", greeting: Table) -> Verdict:
    """`greeting` is the other end's Hello or Accept."""
    node, info = link.node, greeting.node
    if link.dialed:
        least = most = greeting.version
        expected, acceptor = link.dialed.expected_rid, info.rid
    else:
        least, most = greeting.minVersion, greeting.maxVersion
        expected, acceptor = greeting.expectedRid, node.info.rid
    if not least <= Protocol.VERSION <= most:
        return RejectReason.VersionMismatch, f"{node.info.rid} speaks only version {Protocol.VERSION}"
    if not _is_sound(greeting):
        return RejectReason.ProtocolError, "a name, weight, id or limit is out of range"
    if (greeting.mesh, greeting.topology) != (node.mesh, node.topology):
        return RejectReason.MeshMismatch, "the meshes or the topologies differ"
    if not _is_trusted(link, info):
        return RejectReason.TrustMismatch, "the trust profiles differ, or a key is not allowed"
    if expected not in (None, acceptor):
        return RejectReason.UnexpectedRid, f"the node at this endpoint is {acceptor}"
    if info.rid == node.info.rid:
        return RejectReason.SameRid, f"both ends are {info.rid}"
    if not need_link(info, node.info):
        return RejectReason.NotNeeded, "both ends are object clients that serve nothing"
    if node.runtime.stopping:
        return RejectReason.ShuttingDown, f"{node.info.rid} is shutting down"
    return judge_rivals(link, info)


def judge_rivals(link: "Link", info: Table) -> Verdict:
    """Rows 9 to 11."""
    node = link.node
    if rival := node.peers.get(info.rid):
        rival.ping()  # HS-10
        if rival.peer.generation == info.generation:
            return RejectReason.Duplicate, "there is a link already"
        return RejectReason.LifecycleConflict, f"another run of {info.rid} still has a link"
    # Code points sort as their UTF-8 does.
    if link.dialed and node.info.rid > info.rid:
        if any((peer.rid, peer.generation) == (info.rid, info.generation) for peer in node.unconfirmed()):
            return RejectReason.Duplicate, "the dials crossed"
    return None
