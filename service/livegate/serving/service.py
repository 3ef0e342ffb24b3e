"""The one way in for every interface: admit a call, run it, and shape its answer."""

import math
from collections.abc import Callable, Generator, Mapping
from functools import partial
from typing import Literal

from livegate import Liveness
from livegate.errors import Unauthorized, Unavailable
from livegate.liveness.result import Result
from livegate.serving.access import Access
from livegate.serving.call import Call, Interface
from livegate.serving.inputs import DEFAULT_INTERVAL_MS, Capture, CheckOptions, StreamOptions
from livegate.serving.metrics import Metrics
from livegate.serving.pool import Pool
from livegate.serving.quota import Quota
from livegate.serving.stream import Channel, Stream, next_item
from livegate.serving.tokens import SignedResult, Token, TokenRequest
from livegate.settings import Settings

Answer = Result | SignedResult


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.state: Literal["starting", "ready", "draining", "closing"] = "starting"
        self.metrics = metrics = Metrics()
        self.access = Access(settings)
        self.liveness = Liveness(
            settings.model,
            device=settings.device,
            security=settings.security,
            require_motion=settings.require_motion,
            limits=settings.media_limits,
            threads=settings.model_threads,
            observer=metrics,
        )
        self.workers = settings.workers_on(self.liveness.device)
        self.pool = Pool(self.workers, settings.max_queue_seconds, partial(metrics.stage, "queue"))
        self.calls = Quota("calls", math.inf)  # admitted, so shutdown waits for them
        self.checks = Quota("checks", self.workers + settings.max_queue)
        self.sessions = Quota("sessions", settings.max_sessions)
        self.upload_bytes = Quota("upload bytes", settings.max_bytes_in_flight)

        spec = self.liveness.bundle.spec
        device = self.liveness.device
        metrics.model.info({"name": spec.name, "version": spec.version, "device": device})
        metrics.gauge("ready", "1 when ready.", lambda: self.state == "ready")
        metrics.gauge("queue_depth", "Jobs that wait for a thread.", lambda: self.pool.depth)
        metrics.gauge("checks", "Checks queued or running.", lambda: self.checks.used)
        metrics.gauge("sessions", "Open streams.", lambda: self.sessions.used)
        metrics.gauge("upload_bytes", "Bytes of uploads held.", lambda: self.upload_bytes.used)

    def call(self, interface: Interface, headers: Mapping[str, str]) -> Call:
        return Call(interface, headers, self.metrics)

    def admit_check(self, call: Call) -> None:
        """Refuse what can be refused before the upload is read."""
        self._admit(call)
        if call.caller.grant and not call.caller.grant.upload:
            raise Unauthorized("this token is for a live stream, not an upload")
        self.checks.require(1)
        self.access.spend(call.caller)

    async def check(self, call: Call, read: Callable[[], Capture], asked: CheckOptions) -> Answer:
        """Judge an admitted upload. `read` parses it, off the event loop."""
        call.hold(self.checks)
        options = _options(call, asked)

        def steps() -> Generator[None, None, Result]:
            capture = read()
            interval_ms = capture.interval_ms
            return (
                yield from self.liveness.checking(
                    capture.source(self.settings.media_limits),
                    interval_ms=DEFAULT_INTERVAL_MS if interval_ms is None else interval_ms,
                    **options.model_dump(),
                )
            )

        return self._answer(call, await self.pool.run(steps()))

    async def stream(self, call: Call, channel: Channel) -> Answer:
        """Run one session. Its first message may set `call.credential`, so it is read first."""
        admitted = call.credential is not None or not self.access.needs_credential
        if admitted:
            self._admit_stream(call)
        first = await next_item(channel, self.settings)
        if not admitted:
            self._admit_stream(call)
        asked = first if isinstance(first, StreamOptions) else StreamOptions()
        if asked.recorded and call.caller.grant:
            raise Unauthorized("a token does not allow a recorded stream")
        options = _options(call, asked)
        stream = Stream(
            channel,
            self.liveness.session(**options.model_dump()),
            self.pool,
            self.settings,
            hold_bytes=partial(call.hold, self.upload_bytes),
            on_drop=self.metrics.dropped_frames.inc,
        )
        run = stream.recorded if asked.recorded else stream.live
        return self._answer(call, await run(first))

    def admit_token(self, call: Call) -> None:
        call.caller = self.access.require_key(call.credential)
        self.access.charge(call.caller)

    def create_token(self, call: Call, request: TokenRequest) -> Token:
        return self.access.tokens.issue(request, call.caller.key)

    def _admit(self, call: Call) -> None:
        call.caller = self.access.identify(call.credential)
        self.access.charge(call.caller)
        call.hold(self.calls)

    def _admit_stream(self, call: Call) -> None:
        self._admit(call)
        if self.state == "closing":
            raise Unavailable("this server is shutting down: connect again")
        call.hold(self.sessions)
        self.access.spend(call.caller)

    def _answer(self, call: Call, result: Result) -> Answer:
        call.result = result = result.model_copy(update={"request_id": call.request_id})
        if call.caller.grant is None:
            return result
        return self.access.tokens.sign(result, call.caller.grant)


def _options(call: Call, asked: CheckOptions) -> CheckOptions:
    """A token's options replace its holder's."""
    grant = call.caller.grant
    return asked if grant is None else CheckOptions(security=grant.security, best_frame=True)
