"""Spotwire for asyncio: serve and call channels, and call Spots and Actors."""

from .client import Address
from .config import Client, Mesh, Peer, Publisher, Server, Settings, Store, Subscriber, Trust
from .contract import BYTES, JSON, NOTHING, Codec, Context, OneWay, Refusal, Request, Service
from .errors import Code, ConfigError, SpotwireError
from .host import Host, NodeSnapshot, PeerSnapshot, Snapshot
from .locator import Ref
from .objects import Objects
from .runtime import PeerEvent
from .wire import PayloadFormat

__all__ = [
    "BYTES",
    "JSON",
    "NOTHING",
    "Address",
    "Client",
    "Code",
    "Codec",
    "ConfigError",
    "Context",
    "Host",
    "Mesh",
    "NodeSnapshot",
    "Objects",
    "OneWay",
    "PayloadFormat",
    "Peer",
    "PeerEvent",
    "PeerSnapshot",
    "Publisher",
    "Ref",
    "Refusal",
    "Request",
    "Server",
    "Service",
    "Settings",
    "Snapshot",
    "SpotwireError",
    "Store",
    "Subscriber",
    "Trust",
]
