"""The figures of an evaluation; these models are also the JSON that `evaluate` prints."""

from typing import Self

from pydantic import BaseModel

from livegate.inference.bundle import Thresholds
from livegate.liveness.result import ModelName
from livegate_training.data.manifest import Split
from livegate_training.data.reading import Skipped
from livegate_training.evaluation.scores import Medium
from livegate_training.metrics import Sample

OURS = "livegate"


class Figure(BaseModel):
    """A fraction, its 95% interval, and for a plain share the counts behind it."""

    value: float
    interval: tuple[float, float] | None = None
    count: int | None = None
    total: int | None = None

    @classmethod
    def of(cls, sample: Sample) -> Self:
        count, total = sample.counts or (None, None)
        return cls(value=sample.value, interval=sample.interval, count=count, total=total)


class Rates(BaseModel):
    """One system's errors; those that need a class which is absent are None."""

    apcer: Figure | None = None
    bpcer: Figure | None = None
    acer: Figure | None = None
    eer: Figure | None = None
    worst_apcer: Figure | None = None
    worst_acer: Figure | None = None
    auc: Figure | None = None
    bpcer_at_apcer_1: Figure | None = None
    bpcer_at_apcer_5: Figure | None = None
    apcer_by_attack: dict[str, Figure] = {}


class Level(BaseModel):
    apcer: Figure | None = None
    bpcer: Figure | None = None


class Comparison(BaseModel):
    """livegate beside the peers and at each security level, on one source or in the mean."""

    live: int
    attacks: int
    people: int
    systems: dict[str, Rates]
    levels: dict[str, Level]
    signal_eer: dict[str, float]


class Group(BaseModel):
    """What happened to the live captures of one demographic group."""

    verdicts: dict[str, int]
    reasons: dict[str, int]
    missed_faces: int
    below_threshold: dict[str, Figure | None]
    bpcer: Figure | None


class Retries(BaseModel):
    share: Figure | None
    reasons: dict[str, int]


class MediumSummary(BaseModel):
    """`mean` is the figure that counts: the plain mean over the sources with both classes."""

    mean: Comparison | None
    sources: dict[str, Comparison]
    apcer_by_attack: dict[str, dict[str, Figure]]
    groups: dict[str, Group]
    retries: dict[str, Retries]
    labelled_by: dict[str, int]

    @property
    def compared(self) -> list[tuple[str, Comparison]]:
        return [*self.sources.items(), *([("mean of sources", self.mean)] if self.mean else [])]


class DetectorSummary(BaseModel):
    found: Figure | None
    median_landmark_error: float | None
    second_faces_found: Figure | None
    faces_in_empty_pictures: Figure | None


class Robustness(BaseModel):
    """Of the right verdicts, those that became the wrong one; of the live, those retried."""

    flipped: Figure | None
    live_to_spoof: Figure | None
    spoof_to_live: Figure | None
    live_to_retry: Figure | None


class Summary(BaseModel):
    model: ModelName
    thresholds: Thresholds
    split: Split
    recordings_in_split: int
    recordings_scored: int
    stills: MediumSummary | None
    clips: MediumSummary | None
    detector: DetectorSummary | None
    robustness: dict[str, Robustness]
    skipped: list[Skipped]

    @property
    def media(self) -> dict[Medium, MediumSummary]:
        both: dict[Medium, MediumSummary | None] = {"stills": self.stills, "clips": self.clips}
        return {name: medium for name, medium in both.items() if medium}
