"""Uvicorn's HTTP protocol, with bounds on what the application never sees."""

import asyncio
import re

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_MAX_HEAD_BYTES = 64 * 1024
# How long a refused body is read and discarded, so that its sender gets to see the refusal.
_LINGER_SECONDS = 0.5
# Java's HttpClient offers this upgrade by default, and the parser then loses the body.
_H2C_OFFER = re.compile(rb"([A-Z]+ [^\r\n]+(?:\r\n[^\r\n]+)*?)\r\n(?i:upgrade): h2c(?=\r\n)")


class BoundedProtocol(HttpToolsProtocol):
    """Ends endless or dripped headers, and the rest of a body that was already refused."""

    _head_bytes = 0
    _in_body = False
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_in(self.timeout_keep_alive)

    def connection_lost(self, exc: Exception | None) -> None:
        self._progress()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if not self._in_body and (offer := _H2C_OFFER.match(data)):
            data = offer[1] + data[offer.end() :]
        self._head_bytes += len(data)
        super().data_received(data)
        if self not in self.connections:  # it is a WebSocket now
            return
        if self._head_bytes > _MAX_HEAD_BYTES:
            self.send_400_response("The request's headers are too large.")
        elif self.cycle is None or self.cycle.response_complete:
            self._close_in(_LINGER_SECONDS if self._in_body else self.timeout_keep_alive)

    def on_headers_complete(self) -> None:
        self._in_body = True
        self._progress()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._in_body = False
        self._progress()
        super().on_message_complete()

    def _close_in(self, seconds: float) -> None:
        self._deadline = self._deadline or self.loop.call_later(seconds, self.transport.close)

    def _progress(self) -> None:
        self._head_bytes = 0
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None
