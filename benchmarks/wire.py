"""Timed calls to a server, with plain clients. Each body is built before the clock starts."""

import asyncio
import base64
import json
import time
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

import aiohttp
import grpc
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.inputs import Frames
from benchmarks.servers import HOST, KEY, Server
from livegate.grpc.status import error_of
from livegate.http.websocket import TIME_MS
from livegate.v1 import liveness_pb2 as pb
from livegate.v1.liveness_pb2_grpc import LivenessServiceStub

Form = Literal["raw", "multipart", "JSON"]
Protocol = Literal["gRPC", "WebSocket"]
FORMS: tuple[Form, ...] = ("raw", "multipart", "JSON")
PROTOCOLS: tuple[Protocol, ...] = ("gRPC", "WebSocket")
Camera = AsyncIterable[tuple[float, bytes]]

_BOUNDARY = "a-boundary-that-no-picture-holds"
_TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Answer:
    """`code` is `ok` or an error's. `library_seconds` is the part that the server spent judging."""

    code: str
    seconds: float
    library_seconds: float = 0

    def require_ok(self) -> "Answer":
        if self.code != "ok":
            raise RuntimeError(f"a call failed with {self.code}")
        return self


Call = Callable[[], Awaitable[Answer]]


async def at_once(frames: Frames) -> AsyncIterator[tuple[float, bytes]]:
    for frame in frames:
        yield frame


def _body(form: Form, file: bytes) -> tuple[str, bytes]:
    if form == "JSON":
        return "application/json", b'{"image": "%s"}' % base64.b64encode(file)
    if form == "multipart":
        head = f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="f"\r\n\r\n'
        parts = head.encode() + file + f"\r\n--{_BOUNDARY}--\r\n".encode()
        return f"multipart/form-data; boundary={_BOUNDARY}", parts
    return "application/octet-stream", file


class Wire:
    def __init__(self, http: aiohttp.ClientSession, channel: grpc.aio.Channel) -> None:
        self._http = http
        self._stub: Any = LivenessServiceStub(channel)

    def post(self, form: Form, file: bytes, key: str = KEY) -> Call:
        kind, body = _body(form, file)
        headers = {"content-type": kind, "x-api-key": key}

        async def call() -> Answer:
            start = time.perf_counter()
            async with self._http.post("/v1/liveness", data=body, headers=headers) as response:
                text = await response.read()
            seconds = time.perf_counter() - start
            if response.status == 200:
                return Answer("ok", seconds, json.loads(text).get("elapsed_ms", 0) / 1000)
            ours = response.content_type == "application/problem+json"
            return Answer(json.loads(text)["code"] if ours else str(response.status), seconds)

        return call

    def check(self, file: bytes, key: str = KEY) -> Call:
        request = pb.CheckRequest(media=pb.Payload(data=file))

        async def call() -> Answer:
            start = time.perf_counter()
            try:
                response = await self._stub.Check(request, **_grpc_options(key))
            except grpc.aio.AioRpcError as error:
                code = error_of(error.code(), error.details() or "").code
                return Answer(code, time.perf_counter() - start)
            return Answer("ok", time.perf_counter() - start, response.result.elapsed_ms / 1000)

        return call

    def recording(self, protocol: Protocol, frames: Frames) -> Call:
        async def call() -> Answer:
            start = time.perf_counter()
            async for _ in self.updates(protocol, at_once(frames), recorded=True):
                pass
            return Answer("ok", time.perf_counter() - start)

        return call

    def updates(
        self, protocol: Protocol, camera: Camera, *, recorded: bool = False
    ) -> AsyncGenerator[float, None]:
        """One session: the capture time of each update, up to the result. Closing it hangs up."""
        return (self._grpc if protocol == "gRPC" else self._websocket)(camera, recorded)

    async def _grpc(self, camera: Camera, recorded: bool) -> AsyncGenerator[float, None]:
        async def requests() -> AsyncIterator[pb.StreamRequest]:
            yield pb.StreamRequest(config=pb.StreamConfig(recorded=recorded))
            async for time_ms, data in camera:
                frame = pb.Frame(time_ms=time_ms, picture=pb.Payload(data=data))
                yield pb.StreamRequest(frame=frame)

        call = self._stub.Stream(requests(), **_grpc_options(KEY))
        try:
            async for response in call:
                if response.HasField("result"):
                    return
                if not response.HasField("update"):
                    break
                yield response.update.time_ms
            raise RuntimeError(f"a stream ended with no result: {await call.details()}")
        finally:
            call.cancel()

    async def _websocket(self, camera: Camera, recorded: bool) -> AsyncGenerator[float, None]:
        async with self._http.ws_connect("/v1/liveness/stream") as socket:

            async def send() -> None:
                with suppress(ConnectionError):  # the result can come before the last frame
                    await socket.send_json({"config": {"recorded": recorded, "credential": KEY}})
                    async for time_ms, data in camera:
                        await socket.send_bytes(TIME_MS.pack(time_ms) + data)
                    await socket.send_json({"end": True})

            sending = asyncio.create_task(send())
            try:
                while "update" in (event := await socket.receive_json(timeout=_TIMEOUT_SECONDS)):
                    yield event["update"]["time_ms"]
                if "result" not in event:
                    raise RuntimeError(f"a stream ended with no result: {event}")
            finally:
                sending.cancel()

    async def metric(self, name: str) -> float:
        """The sum of the samples of livegate_<name>."""
        async with self._http.get("/metrics", headers={"x-api-key": KEY}) as response:
            families = text_string_to_metric_families(await response.text())
        samples = [it for family in families for it in family.samples]
        values = [it.value for it in samples if it.name == f"livegate_{name}"]
        if not values:
            raise RuntimeError(f"the server has no metric livegate_{name}")
        return sum(values)


def _grpc_options(key: str) -> dict[str, Any]:
    return {"metadata": [("x-api-key", key)], "timeout": _TIMEOUT_SECONDS}


@asynccontextmanager
async def connected(server: Server) -> AsyncIterator[Wire]:
    http = aiohttp.ClientSession(
        f"http://{HOST}:{server.http_port}",
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS),
    )
    # A channel connects on its first call, so a server with no gRPC port never sees one.
    direct = [("grpc.enable_http_proxy", 0)]
    async with (
        http,
        grpc.aio.insecure_channel(f"{HOST}:{server.grpc_port or 0}", direct) as channel,
    ):
        yield Wire(http, channel)
