"""The one error tree; each class carries its code, HTTP status and gRPC status.

LivegateError
├── BadRequest          400  the call is malformed
├── Unauthorized        401  no valid key or token
├── TimedOut            408  the caller was too slow or fell silent
├── TooLarge            413  past a stated limit
├── UnsupportedMedia    415  not a photo or clip format that we read
├── Undecodable         422  a known format, but empty, truncated or corrupt
├── RateLimited         429  this key has used its share
├── Overloaded          503  no room for more work
├── Unavailable         503  the server cannot be reached, or is not ready
├── BundleError         500  a model bundle is missing, damaged or too new
└── DeviceError         500  the requested device cannot run the models
"""

from typing import ClassVar


class LivegateError(Exception):
    """Base of every error that livegate raises. The detail never quotes an upload."""

    code: ClassVar[str] = "internal"
    http_status: ClassVar[int] = 500
    grpc_status: ClassVar[str] = "INTERNAL"

    @property
    def detail(self) -> str:
        return str(self)


class BadRequest(LivegateError):
    code, http_status, grpc_status = "bad_request", 400, "INVALID_ARGUMENT"


class Unauthorized(LivegateError):
    code, http_status, grpc_status = "unauthorized", 401, "UNAUTHENTICATED"


class TimedOut(LivegateError):
    code, http_status, grpc_status = "timed_out", 408, "DEADLINE_EXCEEDED"


class TooLarge(LivegateError):
    code, http_status, grpc_status = "too_large", 413, "RESOURCE_EXHAUSTED"


class UnsupportedMedia(LivegateError):
    code, http_status, grpc_status = "unsupported_media", 415, "INVALID_ARGUMENT"


class Undecodable(LivegateError):
    code, http_status, grpc_status = "undecodable", 422, "INVALID_ARGUMENT"


class RateLimited(LivegateError):
    code, http_status, grpc_status = "rate_limited", 429, "RESOURCE_EXHAUSTED"


class Overloaded(LivegateError):
    code, http_status, grpc_status = "overloaded", 503, "RESOURCE_EXHAUSTED"


class Unavailable(LivegateError):
    code, http_status, grpc_status = "unavailable", 503, "UNAVAILABLE"


class BundleError(LivegateError):
    code = "bad_bundle"


class DeviceError(LivegateError):
    code = "bad_device"
