"""How calls and configurations fail (spec/errors.md)."""

from typing import Literal

Code = Literal[
    "InternalFailure",
    "NotFound",
    "AlreadyExists",
    "TypeMismatch",
    "NotConfigured",
    "Rejected",
    "Unavailable",
    "CapacityExceeded",
    "DeadlineExceeded",
    "ShuttingDown",
    "ProtocolError",
    "InvalidOperation",
    "DataLost",
]


class SpotwireError(Exception):
    """A failed call. `not_run` is true only if its handler certainly did not run.

    `detail` is that of a refusal: a decoded value if it came as JSON, and otherwise bytes.
    """

    def __init__(
        self,
        code: Code,
        message: str,
        *,
        not_run: bool = True,
        detail: object = None,
        error_id: str | None = None,
    ) -> None:
        super().__init__(f"{code}: {message}")
        self.code: Code = code
        self.message = message
        self.not_run = not_run
        self.detail = detail
        self.error_id = error_id


class ConfigError(ValueError):
    """ER-6: a fault in how a host is set up."""


class Malformed(ValueError):
    """FR-11: the other end broke the protocol."""
