"""Face anti-spoofing: tells a live person from a print, a screen or a replayed video."""

from importlib import import_module
from typing import TYPE_CHECKING

from livegate.errors import (
    BadRequest,
    BundleError,
    DeviceError,
    LivegateError,
    Overloaded,
    RateLimited,
    TimedOut,
    TooLarge,
    Unauthorized,
    Unavailable,
    Undecodable,
    UnsupportedMedia,
)

if TYPE_CHECKING:
    from livegate.client import AsyncClient, Client
    from livegate.liveness.engine import Liveness
    from livegate.liveness.result import Result, Update
    from livegate.liveness.session import Session
    from livegate.media import MediaLimits
    from livegate.serving.tokens import SignedResult, verify_result

# Loaded on first use: a client needs no ONNX Runtime, and a local check no gRPC.
_MODULES = {
    "AsyncClient": "client",
    "Client": "client",
    "Liveness": "liveness.engine",
    "MediaLimits": "media",
    "Result": "liveness.result",
    "Session": "liveness.session",
    "SignedResult": "serving.tokens",
    "Update": "liveness.result",
    "verify_result": "serving.tokens",
}

__all__ = [
    "AsyncClient",
    "BadRequest",
    "BundleError",
    "Client",
    "DeviceError",
    "LivegateError",
    "Liveness",
    "MediaLimits",
    "Overloaded",
    "RateLimited",
    "Result",
    "Session",
    "SignedResult",
    "TimedOut",
    "TooLarge",
    "Unauthorized",
    "Unavailable",
    "Undecodable",
    "UnsupportedMedia",
    "Update",
    "verify_result",
]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'livegate' has no attribute {name!r}")
    return getattr(import_module(f"livegate.{_MODULES[name]}"), name)
