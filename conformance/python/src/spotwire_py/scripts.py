"""Calls the store's Lua scripts (spec/store.md)."""

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import NoScriptError, ReadOnlyError, RedisError

from .config import Settings, Store
from .errors import ConfigError, SpotwireError
from .generated.lua import LUA

_FIXED_KEYS = ("meta", "leases", "writers", "descriptors", "publishers", "usage", "held", "ready")


@cache
def _script(name: str) -> tuple[str, str]:
    text = "".join(LUA[f"{part}.lua"] for part in ("lib/base", "lib/leases", "lib/objects", name))
    return text, hashlib.sha1(text.encode()).hexdigest()


class Scripts:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._prefix = f"{store.key_prefix}spotwire:{{{store.namespace}}}:"
        self._settings = settings
        try:
            # ST-4: no script is sent twice.
            self._pool = BlockingConnectionPool.from_url(
                store.url, max_connections=8, timeout=None, retry=Retry(NoBackoff(), 0), protocol=2
            )
        except ValueError as error:
            raise ConfigError(f"the store's URL is wrong: {error}") from None
        self._redis: Any = Redis(connection_pool=self._pool)

    async def run(self, name: str, *args: str | bytes | int, keys: Sequence[str] = ()) -> Any:
        text, digest = _script(name)
        names = [self._prefix + key for key in (*_FIXED_KEYS, *keys)]
        rest = (len(names), *names, self._settings.lease_ms, *args)
        try:
            async with asyncio.timeout(self._settings.store_timeout_ms / 1000):
                try:
                    return await self._redis.evalsha(digest, *rest)
                except NoScriptError:
                    return await self._redis.eval(text, *rest)
        except (RedisError, OSError) as error:
            if str(error).startswith("UNUSABLE"):
                raise SpotwireError("InvalidOperation", f"the store is {error}") from error
            if isinstance(error, ReadOnlyError):
                await self._pool.disconnect(inuse_connections=False)  # ST-7
            raise SpotwireError(
                "Unavailable", f"the store failed: {str(error) or 'no answer in time'}"
            ) from error

    async def listen(self, on_hint: Callable[[], object]) -> None:
        """ST-15. The subscription's confirmation counts as a hint, since earlier ones are lost."""
        while True:
            try:
                async with self._redis.pubsub() as hints:
                    await hints.subscribe(self._prefix + "descriptors")
                    async for _ in hints.listen():
                        on_hint()
            except (RedisError, OSError):
                await asyncio.sleep(min(self._settings.renew_interval_ms, 500) / 1000)

    async def close(self) -> None:
        await self._pool.disconnect()
