"""A data set on disk: `stills.jsonl`, `clips.jsonl` and `depth.npz` in one folder."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar
from zipfile import BadZipFile

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from livegate.vision.geometry import Detection, Pixels, Rect
from livegate_training.errors import DataError
from livegate_training.files import read_text, replacing

Split = Literal["train", "dev", "test"]
Label = Literal["live", "spoof"]
SPLITS: tuple[Split, ...] = ("train", "dev", "test")
LABELS: tuple[Label, ...] = ("live", "spoof")

FORMAT_VERSION = 1
HEADER, STILLS, CLIPS, DEPTH = "manifest.json", "stills.jsonl", "clips.jsonl", "depth.npz"
SAMPLED = "sampled"
"""The folder for the stills that `prepare` takes from clips."""
OWN_FILES = {HEADER, STILLS, CLIPS, DEPTH, SAMPLED}

DEPTH_SIZE = 32
DEPTH_SCALE = 1.5
"""A depth map covers a square of this many face sides, at the centre of the face's box."""

Name = Annotated[str, Field(min_length=1)]
Model = TypeVar("Model", bound=BaseModel)


class LabelledFace(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow", allow_inf_nan=False)

    box: tuple[float, float, PositiveFloat, PositiveFloat]
    landmarks: Annotated[tuple[tuple[float, float], ...], Field(min_length=5, max_length=5)]
    score: float = 1.0

    @property
    def detection(self) -> Detection:
        return Detection(Rect(*self.box), np.array(self.landmarks, np.float32), self.score)


class TrackedFace(LabelledFace):
    time_ms: float


class Labelled(BaseModel):
    """One file and what is known of it. `group` is the person, the same in every source."""

    path: Annotated[Name, AfterValidator(lambda path: path.replace("\\", "/"))]
    source: Name
    group: Name
    label: Label | None
    labelled_by: str = "publisher"
    attack: str | None = None
    framing: Literal["full", "crop"] = "full"
    demographic: dict[str, str] | None = None
    peers: dict[str, Annotated[float, Field(ge=0, le=1)]] | None = None


class Recording(Labelled):
    """A line of a manifest."""

    model_config = ConfigDict(
        frozen=True, extra="allow", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    split: Split
    terms: str | None = None
    detected_by: str | None = None


class Still(Recording):
    """`faces` is largest first, and None until `prepare` has looked."""

    faces: tuple[LabelledFace, ...] | None = None
    depth: NonNegativeInt | None = None
    from_clip: str | None = None


class Clip(Recording):
    """`track` is None until `prepare` has looked, which it does no further than `first_frames`."""

    track: tuple[TrackedFace, ...] | None = None
    first_frames: PositiveInt | None = None


class _Header(BaseModel):
    format_version: int


@dataclass(frozen=True)
class Manifest:
    """A data set in which nobody is in two splits."""

    folder: Path
    stills: tuple[Still, ...]
    clips: tuple[Clip, ...]

    def __post_init__(self) -> None:
        _refuse_leaks(self.recordings)

    @classmethod
    def open(cls, folder: Path) -> Self:
        if (folder / HEADER).exists():
            check_version(read_text(folder / HEADER), folder / HEADER, FORMAT_VERSION)
        if not cls.exists(folder):
            raise DataError(
                f"{folder} is not a folder with {STILLS} or {CLIPS}: make one with livegate import"
            )
        return cls(folder, tuple(_read(Still, folder / STILLS)), tuple(_read(Clip, folder / CLIPS)))

    @classmethod
    def new(cls, folder: Path) -> Self:
        """An empty manifest, for a folder in which saving and preparing would overwrite nothing."""
        for name in sorted(OWN_FILES):
            if (folder / name).exists():
                raise DataError(f"{folder / name} is in the way of a new manifest: move it")
        return cls(folder, (), ())

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / STILLS).exists() or (folder / CLIPS).exists()

    @property
    def recordings(self) -> tuple[Still | Clip, ...]:
        return (*self.stills, *self.clips)

    def file(self, recording: Recording) -> Path:
        return self.folder / recording.path

    def depth_maps(self) -> Pixels:
        """(N, 32, 32), indexed by `Still.depth`; 255 is nearest and 0 is no face."""
        path = self.folder / DEPTH
        needed = max(
            (still.depth + 1 for still in self.stills if still.depth is not None), default=0
        )
        if not needed and not path.exists():
            return np.zeros((0, DEPTH_SIZE, DEPTH_SIZE), np.uint8)
        try:
            with path.open("rb") as file:
                maps: Pixels = np.load(file)["depth"]
        except (OSError, EOFError, ValueError, LookupError, BadZipFile) as error:
            raise DataError(f"cannot read the array 'depth' from {path}: {error}") from error
        if maps.dtype != np.uint8 or maps.shape[1:] != (DEPTH_SIZE, DEPTH_SIZE):
            raise DataError(
                f"{path} holds {maps.dtype} {maps.shape}, not uint8 (N, {DEPTH_SIZE}, {DEPTH_SIZE})"
            )
        if len(maps) < needed:
            raise DataError(f"{path} has {len(maps)} maps, but {STILLS} names row {needed - 1}")
        return maps

    def save(self, depth_maps: Pixels | None = None) -> None:
        """Replace each file whole, a file before those that refer to it."""
        with replacing(self.folder / HEADER) as file:
            file.write(_Header(format_version=FORMAT_VERSION).model_dump_json().encode() + b"\n")
        if depth_maps is not None:
            with replacing(self.folder / DEPTH) as file:
                np.savez_compressed(file, depth=depth_maps)
        # Both are written out before either is put in place, the stills first.
        with replacing(self.folder / CLIPS) as clips, replacing(self.folder / STILLS) as stills:
            for recording in self.recordings:
                line = recording.model_dump_json(exclude_unset=True).encode() + b"\n"
                (stills if isinstance(recording, Still) else clips).write(line)


def parse(model: type[Model], text: str, where: str | Path) -> Model:
    """Validate JSON text, naming the place and the field if it is wrong."""
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            hint = " (write paths with / or \\\\)" if "escape" in first["msg"] else ""
            raise DataError(
                f"{where}: {first['msg'].replace('line 1 column', 'column')}{hint}"
            ) from error
        field = ".".join(map(str, first["loc"]))
        found = "" if isinstance(first["input"], dict | list) else f", not {first['input']!r:.60}"
        raise DataError(f"{where}: {field or 'the whole'}: {first['msg']}{found}") from error


def check_version(text: str, path: Path, newest: int) -> None:
    """Refuse a JSON file whose `format_version` is from a later release."""
    version = parse(_Header, text, path).format_version
    if version > newest:
        raise DataError(
            f"{path} has format version {version}, and this livegate reads up to {newest}: "
            "upgrade livegate"
        )


def _read(model: type[Model], path: Path) -> Iterator[Model]:
    # Not splitlines(), which also breaks at characters that JSON allows inside a string.
    for number, line in enumerate(read_text(path).split("\n") if path.exists() else [], 1):
        # Joining two files leaves the second one's byte-order mark at the start of a line.
        if line := line.removeprefix("\ufeff").strip():
            yield parse(model, line, f"{path}, line {number}")


def person_name(text: str) -> str:
    """One spelling for `Zoë`, `ZOË ` and the decomposed form that macOS gives to folders."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _refuse_leaks(recordings: Iterable[Recording]) -> None:
    people: dict[str, Recording] = {}
    files: dict[str, Recording] = {}
    for recording in recordings:
        first = people.setdefault(person_name(recording.group), recording)
        if first.split != recording.split:
            raise DataError(
                f"the person {recording.group!r} is in both {first.split} ({first.path}) and "
                f"{recording.split} ({recording.path}): keep each person in one split"
            )
        if files.setdefault(recording.path, recording) is not recording:
            raise DataError(f"{recording.path} is listed twice: keep one of the two")
