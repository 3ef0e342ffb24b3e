"""A preset: every number that defines a model or a run, read from TOML."""

import json
import tomllib
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from livegate.inference.bundle import Fusion
from livegate_training.data.manifest import parse
from livegate_training.errors import DataError
from livegate_training.files import read_text

MethodName = Literal["detector", "frame", "eulernet"]
Target = Literal["lbp", "depth", "ones", "binary"]
Share = Annotated[float, Field(ge=0, lt=1)]
Widths = tuple[PositiveInt, ...]
Triple = tuple[PositiveInt, PositiveInt, PositiveInt]

# TOML has no null, so `false` turns off what a base preset set.
_OFF = BeforeValidator(lambda value: None if value is False else value)
_BUILT_IN = Path(str(resources.files("livegate_training") / "presets"))


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Schedule(Section):
    """One stage of a run; with no steps it is left out. `batch` is for each process."""

    steps: NonNegativeInt
    batch: Annotated[int, Field(ge=2)]
    learning_rate: PositiveFloat
    backbone_learning_rate: Annotated[NonNegativeFloat | None, _OFF] = None
    weight_decay: NonNegativeFloat = 0.0
    decay: Literal["one-cycle", "none"] = "one-cycle"
    clip_norm: Annotated[PositiveFloat | None, _OFF] = None


class DetectorPreset(Section):
    backbone: str
    pretrained: bool = True
    width: PositiveInt
    size: Annotated[int, Field(gt=0, multiple_of=32)]
    min_confidence: Annotated[float, Field(gt=0, lt=1)]
    run: Schedule


class Backbone(Section):
    """A frozen vision transformer as the shared block; a branch reads the blocks that it taps."""

    name: str
    pretrained: bool = True
    lbp_taps: Widths
    depth_taps: Widths
    dropout: Share
    bank: NonNegativeInt = 0
    """If set, this many crops go through the backbone once, and pretraining draws on them."""


class View(Section):
    """A crop of `scale` face sides at `size` pixels.

    It trains on `scales`, log-uniformly; one with none leans on another view's training.
    """

    scale: PositiveFloat
    size: Annotated[int, Field(gt=0, multiple_of=8)]
    scales: tuple[PositiveFloat, PositiveFloat] | None = None


class Weights(Section):
    """Equation 8's weights. `norm` adds a live/attack loss on the maps' norms."""

    image: NonNegativeFloat
    latent: NonNegativeFloat
    depth: NonNegativeFloat
    lbp: NonNegativeFloat
    norm: NonNegativeFloat = 0.0


class FramePreset(Section):
    views: tuple[View, ...] = Field(min_length=1)
    settled: Annotated[PositiveFloat | None, _OFF] = None
    map_size: PositiveInt
    backbone: Annotated[Backbone | None, _OFF] = None
    encoder_widths: Triple
    liveness_width: PositiveInt
    lbp_widths: Widths
    depth_stem_width: PositiveInt
    depth_stage_widths: Widths
    depth_widths: Widths
    discriminator_widths: Triple
    residual_decoder: bool
    liveness_target: Target = "lbp"
    image_target: Literal["depth", "lbp"] = "depth"
    fusion: Fusion = "mean"
    made_attacks: Share
    photographs: Share
    """The shares of made ones among the attacks, and of ordinary photographs among the live."""
    augmented: Annotated[float, Field(ge=0, le=1)]
    weights: Weights
    pretrain_lbp: bool
    pretrain: Schedule
    disentangle: Schedule

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.backbone and any(view.size != 8 * self.map_size for view in self.views):
            raise ValueError("with no backbone, each view's size must be 8 times map_size")
        if not self.views[0].scales:
            raise ValueError("the first view needs `scales` to train on")
        if not self.pretrain_lbp and not self.disentangle.steps:
            raise ValueError("with no disentangle steps, pretrain_lbp must be true")
        return self


class EulerNetPreset(Section):
    """`held` and `replayed` are the shares of a batch that are made attacks.

    With a `motion_gain`, it sees each frame's amplified change from the window's mean, and not
    the frame. `weight` scales its log odds before they add to the frame model's.
    """

    size: Annotated[int, Field(gt=0, multiple_of=8)]
    crop_scale: PositiveFloat
    frames: Annotated[int, Field(ge=2)]
    spacing_ms: PositiveFloat
    stem_width: PositiveInt
    width: PositiveInt
    blocks: Triple
    filter_gain: PositiveFloat
    motion_gain: Annotated[PositiveFloat | None, _OFF] = None
    held: Share
    replayed: Share
    weight: NonNegativeFloat
    run: Schedule


class Preset(Section):
    detector: DetectorPreset
    frame: FramePreset
    eulernet: EulerNetPreset

    @classmethod
    def load(cls, name: str, settings: Sequence[str] = ()) -> Self:
        """A built-in preset or a TOML file, with `settings` such as `frame.pretrain.steps=100`."""
        tables = _tables(name, Path(), ())
        for setting in settings:
            tables = _merged(tables, _toml(setting, f"--set {setting}"))
        return parse(cls, json.dumps(tables, default=str), f"preset {name}")


def _toml(text: str, where: str | Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise DataError(f"{where} is not valid TOML: {error}") from error


def _tables(name: str, folder: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    """A preset's tables, over those of the `base` that it names."""
    built_in = {path.stem: path for path in sorted(_BUILT_IN.glob("*.toml"))}
    path = built_in.get(name, folder / name).resolve()
    if not path.is_file():
        raise DataError(f"no preset {name}: give a TOML file or one of {', '.join(built_in)}")
    if path in children:
        raise DataError(f"preset {name} is its own base")
    tables = _toml(read_text(path), path)
    if "base" not in tables:
        return tables
    return _merged(_tables(str(tables.pop("base")), path.parent, (*children, path)), tables)


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = {
        key: _merged(base[key], table)
        for key, table in over.items()
        if isinstance(table, dict) and isinstance(base.get(key), dict)
    }
    return base | over | both
