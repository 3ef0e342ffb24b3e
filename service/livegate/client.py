"""Clients of a livegate server, over gRPC. They answer and fail as the library does."""

import asyncio
import os
import threading
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack, cast

import grpc

from livegate.errors import BadRequest, Unauthorized, Unavailable
from livegate.grpc.messages import Event, event_of, fields_of, payload_message, plain
from livegate.grpc.status import error_of, error_with
from livegate.inference.bundle import Security
from livegate.liveness.result import Result, Update
from livegate.media import MediaLimits, Source, open_picture
from livegate.serving.inputs import CheckOptions, Payload, StreamOptions
from livegate.serving.tokens import Token, TokenRequest
from livegate.v1 import liveness_pb2 as pb
from livegate.v1.liveness_pb2_grpc import LivenessServiceStub

TimedFrame = tuple[float, Source]

_NO_RESULT = "the stream ended with no result"
_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", 64 * 1024 * 1024),
    ("grpc.lb_policy_name", "round_robin"),  # over every address that the name resolves to
]


class Options(TypedDict, total=False):
    security: Security | None
    explain: bool
    best_frame: bool


class TokenOptions(TypedDict, total=False):
    nonce: str | None
    security: Security | None
    upload: bool


class _Base:
    """All that does not depend on how a call is awaited."""

    _grpc: Any

    def __init__(
        self,
        address: str = "localhost:50051",
        *,
        api_key: str | None = None,
        tls: bool | str | Path = False,
        timeout: float | None = 300,
    ) -> None:
        """`tls` is True for the system's authorities, or a CA file. `timeout` is for each call."""
        if address.startswith(("http://", "https://")):
            raise BadRequest("give the gRPC address, such as localhost:50051, not a URL")
        self._api_key = api_key
        self._timeout = timeout
        if tls:
            roots = None if tls is True else Path(tls).read_bytes()
            credentials = grpc.ssl_channel_credentials(roots)
            self._channel = self._grpc.secure_channel(address, credentials, _CHANNEL_OPTIONS)
        else:
            self._channel = self._grpc.insecure_channel(address, _CHANNEL_OPTIONS)
        self._stub: Any = LivenessServiceStub(self._channel)

    def _create_token(self, options: TokenOptions) -> Any:
        request = pb.CreateTokenRequest(**plain(TokenRequest.parse(options)))
        return self._stub.CreateToken(request, **self._call_options())

    def _call_options(self, token: str | None = None) -> dict[str, Any]:
        credential = token or self._api_key
        metadata = [("authorization", f"Bearer {credential.strip()}")] if credential else []
        return {"metadata": metadata, "timeout": self._timeout}


class Client(_Base):
    """Safe to share between threads."""

    _grpc = grpc

    def check(
        self,
        source: Source | list[Source],
        *,
        interval_ms: float | None = None,
        **options: Unpack[Options],
    ) -> Result:
        """Judge a photo, a clip, or a list of photos as a burst."""
        request = _check_request(source, interval_ms, options)
        with _our_errors():
            return _result(self._stub.Check(request, **self._call_options()))

    def stream(
        self,
        frames: Iterable[TimedFrame],
        *,
        recorded: bool = False,
        token: str | None = None,
        **options: Unpack[Options],
    ) -> Iterator[Event]:
        """Send (time_ms, picture) pairs; yield each update, then the result.

        Another thread reads `frames`. With a `token`, the result is a SignedResult.
        """
        config = _config(recorded, options)
        failures: list[Exception] = []
        over, reading = threading.Event(), threading.Lock()

        def requests() -> Iterator[pb.StreamRequest]:
            yield config
            try:
                source = iter(frames)
                while True:
                    with reading:
                        frame = None if over.is_set() else next(source, None)
                    if frame is None:
                        return
                    yield _frame(frame)
            except Exception as error:  # gRPC would only log it
                failures.append(error)

        call = self._stub.Stream(requests(), **self._call_options(token))
        try:
            with _our_errors(failures):
                for response in call:
                    event = _event(response, failures)
                    if not isinstance(event, Update):
                        break
                    yield event
                else:
                    raise Unavailable(_NO_RESULT)
        finally:
            call.cancel()
            # Let the read in progress end, so that the caller can release its camera.
            over.set()
            if reading.acquire(timeout=1):
                reading.release()
        yield event

    def create_token(self, **options: Unpack[TokenOptions]) -> Token:
        """Get a short-lived token for one session of a client that must not hold the key."""
        with _our_errors():
            return Token(**fields_of(self._create_token(options)))

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Base):
    """Client's twin. Create it inside the event loop that uses it."""

    _grpc = grpc.aio

    async def check(
        self,
        source: Source | list[Source],
        *,
        interval_ms: float | None = None,
        **options: Unpack[Options],
    ) -> Result:
        request = await asyncio.to_thread(_check_request, source, interval_ms, options)
        with _our_errors():
            return _result(await self._stub.Check(request, **self._call_options()))

    async def stream(
        self,
        frames: AsyncIterable[TimedFrame],
        *,
        recorded: bool = False,
        token: str | None = None,
        **options: Unpack[Options],
    ) -> AsyncIterator[Event]:
        config = _config(recorded, options)
        failures: list[Exception] = []

        async def requests() -> AsyncIterator[pb.StreamRequest]:
            yield config
            try:
                async for frame in frames:
                    yield _frame(frame)
            except Exception as error:
                failures.append(error)

        call = self._stub.Stream(requests(), **self._call_options(token))
        try:
            with _our_errors(failures):
                async for response in call:
                    event = _event(response, failures)
                    yield event
                    if not isinstance(event, Update):
                        return
                raise Unavailable(_NO_RESULT)
        finally:
            call.cancel()

    async def create_token(self, **options: Unpack[TokenOptions]) -> Token:
        with _our_errors():
            return Token(**fields_of(await self._create_token(options)))

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _check_request(
    source: Source | list[Source], interval_ms: float | None, options: Options
) -> pb.CheckRequest:
    fields = plain(CheckOptions.parse(options))
    if isinstance(source, list):
        return pb.CheckRequest(frames=map(_payload, source), interval_ms=interval_ms, **fields)
    return pb.CheckRequest(media=_payload(source), **fields)


def _payload(source: Source) -> pb.Payload:
    if isinstance(source, str | os.PathLike):
        try:
            source = Path(source).read_bytes()
        except OSError as error:  # its text would quote base64 that was taken for a path
            raise BadRequest(f"cannot read {str(source)[:80]!r}: {error.strerror}") from None
    if isinstance(source, bytes | bytearray | memoryview):
        return pb.Payload(data=bytes(source))
    picture = open_picture(source, MediaLimits())
    return payload_message(Payload(picture.rgb().tobytes(), "rgb", picture.width, picture.height))


def _config(recorded: bool, options: Options) -> pb.StreamRequest:
    config = StreamOptions.parse({**options, "recorded": recorded})
    return pb.StreamRequest(config=pb.StreamConfig(**plain(config)))


def _frame(frame: TimedFrame) -> pb.StreamRequest:
    time_ms, picture = frame
    return pb.StreamRequest(frame=pb.Frame(time_ms=time_ms, picture=_payload(picture)))


def _event(response: pb.StreamResponse, failures: list[Exception]) -> Event:
    """Frames that failed midway must not pass for a stream that ended."""
    if failures:
        raise failures[0]
    if response.HasField("error"):
        raise error_with(response.error.code, response.error.detail)
    return event_of(response)


def _result(response: pb.CheckResponse) -> Result:
    result = event_of(response)
    if not isinstance(result, Result):
        raise Unauthorized("check needs an API key, not a token")
    return result


@contextmanager
def _our_errors(failures: Iterable[Exception] = ()) -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        status = cast(grpc.Call, error)
        raise next(iter(failures), error_of(status.code(), status.details() or "")) from None
