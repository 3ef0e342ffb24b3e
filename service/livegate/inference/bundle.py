"""The model bundle: a folder with `bundle.json` and the ONNX files that it names."""

import hashlib
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from livegate.errors import BundleError

FORMAT_VERSION = 1
MANIFEST = "bundle.json"

Security = Literal["low", "standard", "high"]
Fusion = Literal["mean", "max", "lbp", "depth"]
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
Probability = Annotated[float, Field(gt=0, lt=1)]


class _Spec(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Provenance(_Spec):
    """What a model was trained on; it passes on to whatever is fine-tuned or distilled from it."""

    sources: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()

    def __or__(self, other: "Provenance") -> "Provenance":
        return Provenance(
            sources=tuple(sorted({*self.sources, *other.sources})),
            terms=tuple(sorted({*self.terms, *other.terms})),
        )


class Graph(_Spec):
    """An ONNX graph with one input: a dynamic batch of uint8 RGB pictures.

    `cuda_file` is the same network for GPUs, where `file` is quantised for CPUs.
    """

    file: FileName
    cuda_file: FileName | None = None


class ModelSpec(_Spec):
    files: dict[FileName, str] = Field(description="The SHA-256 of each of the model's files.")
    provenance: Provenance
    graph: Graph

    @model_validator(mode="after")
    def _graphs_are_hashed(self) -> Self:
        for name in {self.graph.file, self.graph.cuda_file or self.graph.file} - set(self.files):
            raise ValueError(f"{name} is not among the model's files")
        return self


class DetectorSpec(ModelSpec):
    size: PositiveInt
    min_confidence: Probability


class Calibration(_Spec):
    """Turns a signal into log odds of live: `slope * (signal - centre)`."""

    slope: float
    centre: float

    def log_odds(self, signal: float) -> float:
        return self.slope * (signal - self.centre)


class CropSpec(_Spec):
    """A square of `scale` face sides at `size` pixels, and the mean norms of live faces' maps."""

    scale: PositiveFloat
    size: PositiveInt
    lbp_norm: PositiveFloat
    depth_norm: PositiveFloat


class FrameSpec(ModelSpec):
    """Crops are scored in order, until the log odds are `settled` or more from zero."""

    crops: tuple[CropSpec, ...] = Field(min_length=1)
    fusion: Fusion
    calibration: Calibration
    settled: PositiveFloat | None = None


class TemporalSpec(ModelSpec):
    size: PositiveInt
    crop_scale: PositiveFloat
    window_frames: PositiveInt
    spacing_ms: PositiveFloat
    live_norm: PositiveFloat
    calibration: Calibration


class Thresholds(_Spec):
    low: Probability
    standard: Probability
    high: Probability

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not self.low <= self.standard <= self.high:
            raise ValueError("a higher level needs a threshold that is no lower")
        return self


class BundleSpec(_Spec):
    """The content of `bundle.json`."""

    format_version: int = FORMAT_VERSION
    name: str
    version: str
    detector: DetectorSpec
    frame: FrameSpec
    temporal: TemporalSpec | None = None
    thresholds: Thresholds

    @property
    def models(self) -> dict[str, ModelSpec]:
        named = {"detector": self.detector, "frame": self.frame, "temporal": self.temporal}
        return {name: model for name, model in named.items() if model is not None}


class _Version(BaseModel):
    format_version: int


@dataclass(frozen=True)
class Bundle:
    """A bundle whose files have been checked against their hashes."""

    folder: Path
    spec: BundleSpec

    @classmethod
    def open(cls, folder: str | Path | None = None) -> Self:
        """Open a bundle, or with no folder the embedded one."""
        folder = Path(folder or str(resources.files("livegate") / "models" / "default"))
        try:
            spec = _read_spec(folder / MANIFEST)
            for model in spec.models.values():
                for name, expected in model.files.items():
                    if sha256(folder / name) != expected:
                        raise BundleError(f"{folder / name} is damaged: its SHA-256 is wrong")
        except OSError as error:
            raise BundleError(f"cannot read {error.filename}: {error.strerror}") from error
        return cls(folder, spec)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_spec(path: Path) -> BundleSpec:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    try:
        version = _Version.model_validate_json(text).format_version
        if version > FORMAT_VERSION:
            raise BundleError(
                f"{path} has format version {version}, and this livegate reads up to "
                f"{FORMAT_VERSION}: upgrade livegate"
            )
        return BundleSpec.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the file"
        raise BundleError(f"{path} is damaged: {where}: {first['msg']}") from error
