"""What a bundle answered for each recording of a split; every figure is worked out from this."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field

from livegate.inference.bundle import Thresholds
from livegate.liveness.result import Box, ModelName, ReasonCode, Signals, Verdict
from livegate.vision.geometry import Rect
from livegate_training.data.manifest import Labelled, Split, check_version, parse
from livegate_training.data.reading import Skipped
from livegate_training.errors import DataError
from livegate_training.evaluation.detection import Sighting
from livegate_training.files import read_text, replacing
from livegate_training.metrics import REJECTED

FORMAT_VERSION = 1

Medium = Literal["stills", "clips"]


class Outcome(Labelled):
    """One recording's labels, and its result at the `standard` level."""

    medium: Medium
    verdict: Verdict
    score: float | None
    reasons: tuple[ReasonCode, ...] = ()
    signals: Signals = Signals()
    box: Box | None = None
    sighting: Sighting | None = None
    perturbed: dict[str, Verdict] = Field(default_factory=dict)

    @property
    def standing(self) -> float:
        """The highest threshold at which this capture is `live`: a poor capture never is."""
        return REJECTED if self.reasons or self.score is None else self.score

    @property
    def face(self) -> Rect | None:
        return Rect(**self.box.model_dump()) if self.box else None

    @property
    def attack_kind(self) -> str:
        return self.attack or "unspecified"


class Scores(BaseModel):
    """`bundle_sha256` is that of `bundle.json`, which holds the hashes of the other files."""

    format_version: int = FORMAT_VERSION
    model: ModelName
    bundle_sha256: str
    thresholds: Thresholds
    split: Split
    recordings_in_split: int
    outcomes: list[Outcome]
    skipped: list[Skipped] = []

    @classmethod
    def open(cls, path: Path) -> Self:
        text = read_text(path)
        check_version(text, path, FORMAT_VERSION)
        return parse(cls, text, path)

    @staticmethod
    def check_replaceable(path: Path) -> None:
        """Earlier scores may be overwritten; a manifest or any other file may not."""
        if path.exists() and path.stat().st_size and '"outcomes"' not in read_text(path):
            raise DataError(f"{path} exists and is not a file of scores: choose another name")

    def save(self, path: Path) -> None:
        with replacing(path) as file:
            file.write(self.model_dump_json().encode() + b"\n")

    def labelled(self, medium: Medium) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.medium == medium and outcome.label]
