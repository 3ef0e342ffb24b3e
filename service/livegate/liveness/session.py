"""A session: frames with times in, guidance and then one verdict out. A photo is one frame."""

import math
import time
import uuid
from dataclasses import dataclass, field
from typing import Literal

from livegate.errors import BadRequest
from livegate.inference.bundle import Security
from livegate.liveness.capture import Capture, capture, follow
from livegate.liveness.evidence import Evidence, weakest
from livegate.liveness.explain import maps_of, portrait
from livegate.liveness.models import Models
from livegate.liveness.result import (
    Interval,
    Media,
    ModelName,
    Reason,
    ReasonCode,
    Result,
    Signals,
    Update,
    Verdict,
)
from livegate.liveness.sampling import Sampler
from livegate.liveness.track import STRETCH, Track
from livegate.media import MediaLimits, Picture, Source, open_picture
from livegate.vision.tracking import Tracker

# A detector may miss a frame; a camera may stall. Past these, it may be another face.
_LONGEST_ABSENCE_MS = 250.0
_LONGEST_STALL_MS = 1500.0
_STARTING_CONFIDENCE = 0.65
# Readings that decide early, when the log odds are this far from the threshold's.
_EARLY_READINGS, _EARLY_MARGIN = 2, 2.0


@dataclass(frozen=True)
class Options:
    kind: Literal["image", "burst", "video", "stream"]
    security: Security
    limits: MediaLimits
    recorded: bool
    require_motion: bool
    explain: bool
    best_frame: bool
    started: float = field(default_factory=time.perf_counter)


class Session:
    """Get one from `Liveness.session`. It is for one thread at a time."""

    def __init__(self, models: Models, options: Options) -> None:
        self._models, self._options = models, options
        self._threshold: float = getattr(models.bundle.spec.thresholds, options.security)
        self._sampler = Sampler()
        self._analyzed = 0
        self._size = (0, 0)
        self._track: Track | None = None
        self._tracker = Tracker()
        self._faults: tuple[ReasonCode, ...] | None = None
        self._attack: Evidence | None = None
        self._spliced = False
        self._update = Update(
            time_ms=0, analyzed=False, face=None, reasons=(), progress=0, done=False
        )

    def wants(self, time_ms: float) -> bool:
        """Whether `push` would analyse a frame of this time: it takes about ten a second."""
        if not math.isfinite(time_ms):
            raise BadRequest("a frame's time must be a finite number")
        return self._sampler.wants(time_ms)

    def push(self, frame: Source, time_ms: float) -> Update:
        """Add a frame. One that cannot be decoded raises, and leaves the session as it was."""
        if not self.wants(time_ms):
            return self._update.model_copy(update={"time_ms": time_ms, "analyzed": False})
        picture = open_picture(frame, self._options.limits)
        seen = self._followed(picture, time_ms) or capture(picture, self._models)
        if seen and self._is_passing_lookalike(seen):
            seen = None
        self._sampler.take(time_ms)
        self._analyzed += 1
        if (picture.width, picture.height) != self._size:
            self._size = (picture.width, picture.height)
            self._end_track(spliced=True)
        self._extend_track(seen, time_ms)
        progress = self._progress()
        if progress == 1:
            self._attack = self._attack_evidence()
        self._update = Update(
            time_ms=time_ms,
            analyzed=True,
            face=seen.shown if seen else None,
            reasons=tuple(map(Reason.of, seen.faults if seen else (ReasonCode.NO_FACE,))),
            progress=progress,
            done=progress == 1 and not self._options.recorded,
        )
        return self._update

    def _followed(self, picture: Picture, time_ms: float) -> Capture | None:
        unbroken = self._update.face and (picture.width, picture.height) == self._size
        known = self._track.known(time_ms) if self._track and unbroken else None
        return known and follow(picture, self._models, known)

    def _is_passing_lookalike(self, seen: Capture) -> bool:
        """Among many frames something will look like a face, so only a sure one starts a track."""
        starts = self._track is None and self._options.kind != "image"
        return starts and seen.face.confidence < _STARTING_CONFIDENCE

    def _extend_track(self, seen: Capture | None, time_ms: float) -> None:
        longest_ms = _LONGEST_STALL_MS if seen else _LONGEST_ABSENCE_MS
        if self._track and time_ms - self._track.end_ms > longest_ms:
            self._end_track(spliced=False)
        moving = self._options.kind != "image"
        if seen is None:
            return
        continuity = self._tracker.follow(seen.pixels, seen.face.box, time_ms) if moving else "same"
        if continuity != "same" and seen.detected:
            self._end_track(spliced=continuity == "other scene")
        self._faults = seen.faults
        self._track = self._track or Track(self._models, time_ms)
        self._track.add(seen, time_ms, moving)
        if self._options.recorded:
            self._track.catch_up()

    def _end_track(self, spliced: bool) -> None:
        """Evidence for `live` goes with the track. Evidence of an attack stays."""
        if self._track:
            self._track.catch_up()
            self._attack, self._track = self._attack_evidence(), None
            # A recording that cuts from one scene to another has been edited.
            self._spliced |= spliced and self._options.recorded

    def _attack_evidence(self) -> Evidence | None:
        evidence = self._track.evidence if self._track else None
        failed = evidence if evidence and evidence.score < self._threshold else None
        return weakest(self._attack, failed)

    def _progress(self) -> float:
        """One when the evidence suffices."""
        if self._attack:
            return 1.0
        evidence = self._track.evidence if self._track else None
        if self._track is None or evidence is None:
            return 0.0
        margin = evidence.log_odds - math.log(self._threshold / (1 - self._threshold))
        needed = _EARLY_READINGS if abs(margin) >= _EARLY_MARGIN else STRETCH
        lacking = evidence.score >= self._threshold and bool(self._track.shortcomings)
        return min(self._track.readings / needed, 0.9 if lacking else 1.0)

    def _shortcomings(self) -> tuple[ReasonCode, ...]:
        if self._faults is None:
            return (ReasonCode.NO_FACE if self._analyzed else ReasonCode.NOT_ENOUGH_FRAMES,)
        if self._options.kind == "image":
            still = (ReasonCode.NOT_ENOUGH_FRAMES,) if self._options.require_motion else ()
            return self._faults + still
        if self._track is None or self._spliced:
            return (ReasonCode.TRACK_LOST,)
        return self._track.shortcomings

    def result(self) -> Result:
        """The verdict on the frames so far."""
        track, options, spec = self._track, self._options, self._models.bundle.spec
        if track:
            track.finish()
        attack, reasons = self._attack_evidence(), self._shortcomings()
        verdict: Verdict = "spoof" if attack else "retry" if reasons else "live"
        evidence = attack or (track.evidence if track else None)
        if evidence is None and track and track.unusable:
            evidence = Evidence.of([track.unusable])
        shown, interval = (evidence.weakest, evidence.interval) if evidence else (None, None)
        if track and not attack:
            shown = track.best or shown
            interval = Interval(start_ms=track.start_ms, end_ms=track.end_ms)
        return Result(
            request_id=uuid.uuid4().hex,
            verdict=verdict,
            score=evidence.score if evidence else None,
            threshold=self._threshold,
            security=options.security,
            reasons=tuple(map(Reason.of, reasons)),
            face=shown.capture.shown if shown else None,
            face_count=shown.capture.face_count if shown else 0,
            signals=evidence.signals if evidence else Signals(),
            media=Media(
                kind=options.kind,
                width=self._size[0],
                height=self._size[1],
                frames_analyzed=self._analyzed,
            ),
            interval=None if options.kind == "image" else interval,
            model=ModelName(name=spec.name, version=spec.version),
            maps=maps_of(shown.frame, evidence.temporal)
            if options.explain and shown and evidence
            else None,
            best_frame=portrait(shown.capture) if options.best_frame and shown else None,
            elapsed_ms=round((time.perf_counter() - options.started) * 1000, 2),
        )
