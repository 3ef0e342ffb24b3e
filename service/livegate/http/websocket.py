"""The stream over a WebSocket. docs/api.md gives the wire protocol."""

import struct
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel
from starlette.websockets import WebSocket, WebSocketDisconnect

from livegate.errors import BadRequest, LivegateError, TooLarge
from livegate.http.browsers import check_origin
from livegate.http.forms import parse_json
from livegate.http.problems import Problem
from livegate.liveness.result import Update
from livegate.serving.call import Call, CallerGone, within
from livegate.serving.inputs import Frame, Input, Payload, StreamOptions
from livegate.serving.service import Service
from livegate.serving.stream import Item

TIME_MS = struct.Struct("<d")
_MAX_TEXT = 8192


class _Config(StreamOptions):
    credential: str | None = None


class _Text(Input):
    config: dict[str, object] | None = None
    end: Literal[True] | None = None


async def serve_stream(socket: WebSocket, service: Service) -> None:
    # Accept even to refuse: a page cannot read why a handshake failed.
    await socket.accept()
    call = service.call("websocket", socket.headers)
    channel = _Channel(socket, call)
    final: tuple[str, BaseModel]
    with suppress(CallerGone, WebSocketDisconnect, LivegateError):
        try:
            with call:
                check_origin(socket, service.settings.allowed_origins)
                if socket.query_params:
                    raise BadRequest("a stream's options go in its first message, not the query")
                final, code = ("result", await service.stream(call, channel)), 1000
        except LivegateError as error:
            final, code = ("error", Problem.of(error, call.request_id)), 4000 + error.http_status
        async with within(service.settings.max_idle_seconds, "reading the result"):
            await channel.send_event(*final)
            await socket.close(code)


class _Channel:
    def __init__(self, socket: WebSocket, call: Call) -> None:
        self._socket = socket
        self._call = call
        self._gone = False

    async def receive(self) -> Item:
        message = await self._socket.receive()
        if message["type"] == "websocket.disconnect":
            self._gone = True
            raise CallerGone
        if (data := message.get("bytes")) is not None:
            if len(data) < TIME_MS.size:
                raise BadRequest("a frame starts with its time_ms, a little-endian float64")
            return Frame(TIME_MS.unpack_from(data)[0], Payload(data[TIME_MS.size :]))
        if len(message["text"]) > _MAX_TEXT:
            raise TooLarge(f"a text message may have {_MAX_TEXT} characters: frames are binary")
        text = _Text.parse(parse_json(message["text"].encode()))
        if (text.config is None) == (text.end is None):
            raise BadRequest("expected either config or end")
        if text.end:
            return None
        config = _Config.parse(text.config)
        self._call.credential = self._call.credential or config.credential
        return StreamOptions(**config.model_dump(exclude={"credential"}))

    async def send(self, update: Update) -> None:
        await self.send_event("update", update)

    async def send_event(self, name: str, event: BaseModel) -> None:
        if self._gone:
            raise CallerGone
        try:
            await self._socket.send_text(f'{{"{name}":{event.model_dump_json()}}}')
        except (WebSocketDisconnect, RuntimeError):  # the latter if the transport closed first
            raise CallerGone from None
