"""Carries the error tree in a gRPC status, whose details read "code: detail"."""

import grpc

from livegate import errors
from livegate.errors import LivegateError

_KINDS: list[type[LivegateError]] = [LivegateError, *LivegateError.__subclasses__()]
_BY_CODE = {kind.code: kind for kind in _KINDS}
# For a status that gRPC itself or a balancer made.
_BY_STATUS: dict[grpc.StatusCode, type[LivegateError]] = {
    grpc.StatusCode.UNAVAILABLE: errors.Unavailable,
    grpc.StatusCode.CANCELLED: errors.Unavailable,
    grpc.StatusCode.DEADLINE_EXCEEDED: errors.TimedOut,
    grpc.StatusCode.RESOURCE_EXHAUSTED: errors.TooLarge,
    grpc.StatusCode.UNAUTHENTICATED: errors.Unauthorized,
}


def status_of(error: LivegateError) -> tuple[grpc.StatusCode, str]:
    return grpc.StatusCode[error.grpc_status], f"{error.code}: {error.detail}"


def error_with(code: str, detail: str) -> LivegateError:
    return _BY_CODE.get(code, LivegateError)(detail)


def error_of(status: grpc.StatusCode, details: str) -> LivegateError:
    code, _, detail = details.partition(": ")
    if code in _BY_CODE:
        return error_with(code, detail)
    return _BY_STATUS.get(status, LivegateError)(details)
