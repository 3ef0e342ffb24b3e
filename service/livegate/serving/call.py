"""One call's life: its id, what it holds, and its line in the log and the metrics."""

import asyncio
import re
import secrets
import time
import traceback
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from types import TracebackType
from typing import Literal, Self

from livegate.errors import LivegateError, TimedOut
from livegate.liveness.result import Result
from livegate.serving.access import Caller
from livegate.serving.inputs import credential_in
from livegate.serving.logs import log, logger
from livegate.serving.metrics import Metrics
from livegate.serving.quota import Quota

Interface = Literal["http", "websocket", "grpc_check", "grpc_stream", "token"]

_REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


class CallerGone(Exception):
    """The connection closed, so there is nobody to answer."""


class Call:
    """A context manager that lets out only LivegateError, CallerGone and cancellation."""

    def __init__(self, interface: Interface, headers: Mapping[str, str], metrics: Metrics) -> None:
        given = headers.get("x-request-id", "")
        self.request_id = given if _REQUEST_ID.fullmatch(given) else secrets.token_hex(16)
        self.credential = credential_in(headers)
        self.caller = Caller()
        self.result: Result | None = None
        self._interface = interface
        self._metrics = metrics
        self._held: dict[Quota, int] = {}
        self._started = time.perf_counter()

    def hold(self, quota: Quota, amount: int = 1) -> None:
        """Hold at least this much until the call ends, or raise Overloaded."""
        more = amount - self._held.get(quota, 0)
        if more > 0:
            quota.take(more)
            self._held[quota] = amount

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, _type: object, error: BaseException | None, stack: TracebackType | None
    ) -> None:
        for quota, amount in self._held.items():
            quota.release(amount)
        # Frames hold the upload; free it now, not at the next collection of cycles.
        traceback.clear_frames(stack)
        if error is None:
            self._end("ok")
        elif isinstance(error, LivegateError):
            self._end(error.code)
        elif isinstance(error, CallerGone) or not isinstance(error, Exception):
            self._end("cancelled")
        else:
            fields = {"request_id": self.request_id}
            logger.error("internal error", exc_info=error, extra={"fields": fields})
            self._end(LivegateError.code)
            raise LivegateError(f"internal error: see {self.request_id} in the log") from None

    def _end(self, code: str) -> None:
        """Record the call once the answer is on its way."""
        seconds = time.perf_counter() - self._started
        asyncio.get_running_loop().call_soon(self._record, code, seconds)

    def _record(self, code: str, seconds: float) -> None:
        self._metrics.call(self._interface, code, seconds)
        outcome = {}
        if result := self.result:
            self._metrics.result(result)
            outcome = {
                "verdict": result.verdict,
                "score": result.score,
                "reasons": [reason.code for reason in result.reasons],
                "kind": result.media.kind,
            }
        log(
            "call",
            request_id=self.request_id,
            interface=self._interface,
            key=self.caller.key,
            code=code,
            elapsed_ms=round(seconds * 1000, 2),
            **outcome,
        )


@asynccontextmanager
async def within(seconds: float, what: str) -> AsyncIterator[None]:
    """Bound a wait on the caller."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise TimedOut(f"{what} took more than {seconds:g} s") from None
