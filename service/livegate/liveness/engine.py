"""`Liveness`: the library's entry point, and what every server interface calls."""

import math
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import get_args

from livegate.errors import BadRequest, TooLarge
from livegate.inference.bundle import Bundle, Security
from livegate.inference.observer import Observer
from livegate.inference.runtime import Device, Runtime
from livegate.liveness.models import Models
from livegate.liveness.result import Result
from livegate.liveness.sampling import sampled
from livegate.liveness.session import Options, Session
from livegate.media import Clip, MediaLimits, Source, open_media, open_picture

_LEVELS: tuple[Security, ...] = get_args(Security)


def _strictest(*levels: Security | None) -> Security:
    given = [level for level in levels if level is not None]
    if not given or any(level not in _LEVELS for level in given):
        raise BadRequest(f"security must be one of {', '.join(_LEVELS)}")
    return max(given, key=_LEVELS.index)


class Liveness:
    """Checks photos, bursts, clips and streams with one bundle. Threads can share it.

    A call's `security` can only raise the level given here. With `require_motion`, a lone photo
    is never `live`. `threads` is the number of CPU threads that one model call may use.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        *,
        device: Device = "auto",
        security: Security = "standard",
        require_motion: bool = False,
        limits: MediaLimits | None = None,
        threads: int = 1,
        observer: Observer | None = None,
    ) -> None:
        self.security = _strictest(security)
        self._require_motion, self._limits = require_motion, limits or MediaLimits()
        self.bundle = Bundle.open(model)
        observer = observer or Observer()
        self._runtime = Runtime(device, threads, observer)
        self._models = Models.load(self.bundle, self._runtime, observer)
        self.device = self._runtime.device
        self.detector = self._models.detector

    def warm_up(self) -> None:
        """Run each model once at each of its shapes, so that the first check is not slow."""
        self._runtime.warm_up()

    def close(self) -> None:
        self._runtime.close()

    def session(
        self,
        *,
        recorded: bool = False,
        security: Security | None = None,
        explain: bool = False,
        best_frame: bool = False,
    ) -> Session:
        """Start a stream. A `recorded` one is judged whole, as a clip is, and never early."""
        return Session(self._models, self._options(recorded, security, explain, best_frame))

    def check(
        self,
        source: Source | list[Source],
        *,
        interval_ms: float = 100.0,
        security: Security | None = None,
        explain: bool = False,
        best_frame: bool = False,
    ) -> Result:
        """Judge a photo, a clip, or a list of photos taken `interval_ms` apart."""
        steps = self.checking(
            source,
            interval_ms=interval_ms,
            security=security,
            explain=explain,
            best_frame=best_frame,
        )
        try:
            while True:
                next(steps)
        except StopIteration as end:
            result: Result = end.value
            return result

    def checking(
        self,
        source: Source | list[Source],
        *,
        interval_ms: float = 100.0,
        security: Security | None = None,
        explain: bool = False,
        best_frame: bool = False,
    ) -> Generator[None, None, Result]:
        """`check`, pausing between frames, so that a server can share its time or give up."""
        options = self._options(True, security, explain, best_frame)
        frames: Iterable[tuple[float, Source]]
        with ExitStack() as cleanup:
            if isinstance(source, list):
                frames, options = self._burst(source, interval_ms), replace(options, kind="burst")
            elif isinstance(media := open_media(source, self._limits), Clip):
                frames = cleanup.enter_context(closing(media.frames(sampled)))
                options = replace(options, kind="video")
            else:
                frames, options = [(0.0, media)], replace(options, kind="image")
            session = Session(self._models, options)
            for index, (time_ms, frame) in enumerate(frames):
                if index:
                    yield
                session.push(frame, time_ms)
        return session.result()

    def _burst(self, photos: list[Source], interval_ms: float) -> Iterable[tuple[float, Source]]:
        if not photos:
            raise BadRequest("a burst needs at least one frame")
        if not 0 < interval_ms < math.inf:
            raise BadRequest("interval_ms must be a positive number")
        if len(photos) > self._limits.max_burst_frames:
            raise TooLarge(f"a burst may have at most {self._limits.max_burst_frames} frames")
        return ((i * interval_ms, open_picture(p, self._limits)) for i, p in enumerate(photos))

    def _options(
        self, recorded: bool, security: Security | None, explain: bool, best_frame: bool
    ) -> Options:
        return Options(
            kind="stream",
            security=_strictest(self.security, security),
            limits=self._limits,
            recorded=recorded,
            require_motion=self._require_motion,
            explain=explain,
            best_frame=best_frame,
        )
