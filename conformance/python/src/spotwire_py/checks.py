"""Finds the faults of a configuration (ER-6)."""

import ipaddress
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import zmq

from .config import Client, Listening, Mesh, Part, Peer, Publisher, Secured, Server, Settings, Store, Trust
from .errors import ConfigError
from .wire import Protocol, is_name

_KEY = re.compile(r"[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}")


def refuse(faults: Iterable[str]) -> None:
    if found := list(faults):
        raise ConfigError("; ".join(found))


def split_endpoint(endpoint: str) -> tuple[str, int] | None:
    match = re.fullmatch(r"tcp://(\[[0-9a-fA-F:.]+\]|\*|[A-Za-z0-9][A-Za-z0-9._-]*):([0-9]{1,5})", endpoint)
    return (match[1], int(match[2])) if match and int(match[2]) < 65536 else None


def _address(endpoint: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    host, _ = split_endpoint(endpoint) or ("", 0)
    try:
        return ipaddress.ip_address({"localhost": "127.0.0.1", "*": "0.0.0.0"}.get(host, host.strip("[]")))
    except ValueError:
        return None


def is_loopback(endpoint: str) -> bool:
    return (address := _address(endpoint)) is not None and address.is_loopback


def _endpoint_faults(part: Secured, endpoint: str, *, wildcard: bool = False) -> Iterator[str]:
    if not split_endpoint(endpoint):
        yield f"{endpoint!r} is not of the form tcp://host:port"
    elif not (part.trust or part.insecure or is_loopback(endpoint)):
        yield f"{endpoint} is not loopback, so it needs `trust`, or `insecure`"
    elif not wildcard and (address := _address(endpoint)) and address.is_unspecified:
        yield f"nobody can dial the wildcard address {endpoint}; to listen on it, set `advertise`"


def peer_faults(part: Secured, peer: Peer) -> Iterator[str]:
    yield from _endpoint_faults(part, peer.endpoint)
    if peer.endpoint.endswith(":0"):
        yield f"{peer.endpoint} has no port to dial"
    if peer.expected_rid is not None:
        yield from _name_faults("RID", peer.expected_rid)
    if peer.server_key is not None and not (part.trust and part.trust.allows(peer.server_key)):
        yield f"the server key of {peer.endpoint} is not on the allow-list of a trust profile"


def weight_faults(weight: int) -> Iterator[str]:
    if not (isinstance(weight, int) and 0 <= weight <= Protocol.MAX_WEIGHT):
        yield f"a weight is a whole number from 0 to {Protocol.MAX_WEIGHT}, not {weight}"


def _name_faults(what: str, *names: str) -> Iterator[str]:
    for name, count in Counter(names).items():
        if not is_name(name):
            yield f"the {what} {name!r} is not 1 to {Protocol.MAX_NAME_BYTES} bytes of UTF-8"
        if count > 1:
            yield f"the {what} {name!r} is configured more than once"


def _trust_faults(trust: Trust) -> Iterator[str]:
    yield from _name_faults("trust profile", trust.name)
    if not all(_KEY.fullmatch(key) for key in (trust.public_key, trust.secret_key, *trust.allow)):
        yield f"a key of the trust profile {trust.name} is not 40 characters of Z85"
        return
    try:
        if zmq.curve_public(trust.secret_key.encode()).decode() != trust.public_key:
            yield f"the keys of the trust profile {trust.name} are not a pair"
    except zmq.ZMQError:
        yield f"the secret key of the trust profile {trust.name} is not Z85"


def _mesh_faults(mesh: Mesh, has_store: bool) -> Iterator[str]:
    yield from _name_faults("node contract", *(service.name for service in mesh.contracts))
    yield from _name_faults("channel", *(service.name for service in mesh.serve))
    for service in mesh.serve:
        yield from weight_faults(service.weight)
    if mesh.rid is not None:
        yield from _name_faults("RID", mesh.rid)
    if mesh.rid_prefix is not None and not re.fullmatch(r"[A-Za-z0-9._-]{1,64}", mesh.rid_prefix):
        yield f"the RID prefix {mesh.rid_prefix!r} is not 1 to 64 letters, digits or any of ._-"
    if not mesh.is_automatic(has_store):
        if mesh.role != "None":
            yield f"the role of {mesh.name} needs a store and automatic discovery"
    elif not has_store or mesh.rid is not None or mesh.connect:
        yield f"automatic discovery in {mesh.name} needs a store, and takes neither `rid` nor `connect`"
    if mesh.role not in ("None", "Client"):
        yield f"the role of {mesh.name} is None or Client: this implementation hosts no objects"
    if mesh.role == "Client" and mesh.contracts:
        yield f"{mesh.name} has the role Client, so it cannot serve node contracts"


def _settings_faults(settings: Settings) -> Iterator[str]:
    for name, value in vars(settings).items():
        least = 0 if name == "route_cache_ms" else 1
        most = 32768 if name == "metadata_bytes" else 2**32 - 1
        if not (isinstance(value, int) and least <= value <= most):
            yield f"{name} is a whole number from {least} to {most}, not {value}"
    if settings.renew_interval_ms + settings.lease_margin_ms >= settings.lease_ms:
        yield "lease_ms must be more than renew_interval_ms and lease_margin_ms together"


def host_faults(parts: Sequence[Part], store: Store | None, settings: Settings) -> Iterator[str]:
    yield from _settings_faults(settings)
    if store and not re.fullmatch(r"[A-Za-z0-9_.:-]{1,64}", store.namespace):
        yield f"the namespace {store.namespace!r} is not 1 to 64 letters, digits or any of _.:-"
    if store and re.search("[{}]", store.key_prefix):
        yield "the key prefix has a brace"
    yield from _name_faults("mesh", *(part.name for part in parts if isinstance(part, Mesh)))
    homes: set[tuple[str, str]] = set()
    ends: dict[type, list[str]] = {}
    for part in parts:
        if part.trust:
            yield from _trust_faults(part.trust)
        if isinstance(part, Listening):
            yield from _endpoint_faults(part, part.listen, wildcard=part.advertise is not None)
            if part.advertise is not None:
                yield from _endpoint_faults(part, part.advertise)
        if not isinstance(part, Server | Publisher):
            if part.connect is None and not store:
                yield "a client or a subscriber needs `connect`, or a store"
            for peer in part.connect or ():
                yield from peer_faults(part, peer)
        if isinstance(part, Mesh):
            yield from _mesh_faults(part, store is not None)
            homes |= {(name, f"mesh {part.name}") for name in (*part.call, *(s.name for s in part.serve))}
            continue
        if isinstance(part, Server):
            yield from weight_faults(part.service.weight)
        name = part.channel if isinstance(part, Client | Publisher) else part.service.name
        homes.add((name, "ClientServer" if isinstance(part, Client | Server) else "fanout"))
        ends.setdefault(type(part), []).append(name)
    # CH-1, CS-4
    for names in ([name for name, _ in homes], *ends.values()):
        yield from _name_faults("channel", *names)
