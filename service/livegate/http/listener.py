"""Runs the application on uvicorn, leaving signals and the order of shutdown to server.py."""

import asyncio
import contextlib
import socket
from collections.abc import Generator

import uvicorn

from livegate.errors import Unavailable
from livegate.http.app import create_app
from livegate.http.protocol import BoundedProtocol
from livegate.http.websocket import TIME_MS
from livegate.serving.service import Service


class _Uvicorn(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Generator[None, None, None]:
        yield


class HttpListener:
    def __init__(self, service: Service) -> None:
        settings = service.settings
        config = uvicorn.Config(
            create_app(service),
            http=BoundedProtocol,
            ws="websockets-sansio",
            ws_max_size=settings.max_frame_bytes + TIME_MS.size,
            ws_per_message_deflate=False,  # frames are compressed already
            ws_ping_interval=None,  # the idle limit finds dead peers sooner
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=settings.keep_alive_seconds,
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
        )
        try:
            config.load()
        except OSError:
            raise Unavailable("the TLS certificate and key must be a pair of PEM files") from None
        address = (settings.host, settings.http_port)
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        try:
            listening = socket.create_server(
                address, family=family, dualstack_ipv6=settings.host == "::"
            )
        except OSError as error:
            raise Unavailable(f"cannot listen for HTTP: {error.strerror}") from None
        self.port: int = listening.getsockname()[1]
        self._server = _Uvicorn(config)
        self._serving = asyncio.create_task(self._server.serve([listening]))

    def retire_connections(self) -> None:
        """Have each response close its connection, so that none is closed under a new request."""
        self._server.server_state.lame_duck = True
        for connection in self._server.server_state.connections:
            connection.retire(within=0)

    def stop_accepting(self) -> None:
        for listener in self._server.servers:
            listener.close()

    async def stop(self, grace_seconds: int) -> None:
        """Finish the requests in flight. This cuts WebSockets, so wait for those first."""
        self._server.config.timeout_graceful_shutdown = grace_seconds
        self._server.should_exit = True
        await self._serving
