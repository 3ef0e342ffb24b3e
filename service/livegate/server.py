"""One process and one event loop: the one owner of start-up and shutdown."""

import asyncio
import gc
import logging
import signal
import time
from collections.abc import Callable

import uvloop

from livegate.grpc.listener import GrpcListener
from livegate.http.listener import HttpListener
from livegate.serving import logs
from livegate.serving.service import Service
from livegate.settings import Settings

_POLL_SECONDS = 0.05
_FLUSH_SECONDS = 1


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or SIGINT, then finish the calls in flight; a second signal cuts them."""
    logs.configure(settings.log_level)
    service = Service(settings)
    try:
        uvloop.run(_run(service))
    finally:
        service.pool.close(_FLUSH_SECONDS)
        service.liveness.close()


async def _run(service: Service) -> None:
    settings = service.settings
    signals: asyncio.Queue[signal.Signals] = asyncio.Queue()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, number)

    http = HttpListener(service)
    grpc = GrpcListener(service)
    await grpc.start()
    await asyncio.to_thread(service.liveness.warm_up)
    gc.freeze()  # what start-up made lives on; later collections need not walk it
    service.state = "ready"
    await grpc.set_serving(True)
    if not settings.api_keys and settings.host not in ("127.0.0.1", "::1", "localhost"):
        logs.log("anyone who reaches this host may call: set LIVEGATE_API_KEYS", logging.WARNING)
    logs.log(
        "ready",
        http=f"{'https' if settings.tls_cert else 'http'}://{settings.address(http.port)}",
        grpc=settings.address(grpc.port),
        device=service.liveness.device,
        workers=service.workers,
    )

    logs.log("draining", signal=(await signals.get()).name)
    await _drain(service, http, grpc, hurry=lambda: not signals.empty())


async def _drain(
    service: Service, http: HttpListener, grpc: GrpcListener, hurry: Callable[[], bool]
) -> None:
    async def wait(deadline: float, done: Callable[[], bool]) -> None:
        while not done() and not hurry() and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)

    settings = service.settings
    service.state = "draining"
    await grpc.set_serving(False)
    http.retire_connections()
    # Balancers need time to notice; until then, serve whatever they send.
    await wait(time.monotonic() + settings.shutdown_delay_seconds, lambda: False)

    service.state = "closing"
    deadline = time.monotonic() + settings.shutdown_seconds
    grpc_stopping = asyncio.create_task(grpc.stop(settings.shutdown_seconds))
    await wait(deadline, lambda: not service.sessions.used)
    http.stop_accepting()
    await wait(deadline, lambda: not service.calls.used)
    logs.log("stopping", unfinished=service.calls.used)
    await asyncio.gather(http.stop(_FLUSH_SECONDS), grpc.stop(_FLUSH_SECONDS), grpc_stopping)
