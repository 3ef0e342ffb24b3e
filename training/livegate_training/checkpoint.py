"""A run folder holds one checkpoint for each method that was trained in it."""

import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import torch
from pydantic import BaseModel
from torch import Tensor

from livegate.inference.bundle import Provenance
from livegate_training.data.manifest import check_version, parse
from livegate_training.errors import DataError
from livegate_training.files import replacing
from livegate_training.preset import MethodName, Preset

FORMAT_VERSION = 1


class Recipe(BaseModel, frozen=True):
    """All that decides a run's weights; a run resumes only under the same."""

    format_version: int = FORMAT_VERSION
    method: MethodName
    preset: Preset
    seed: int
    data: Path
    recordings_sha256: str
    init: str | None
    provenance: Provenance


@dataclass(frozen=True)
class Checkpoint:
    """`step` counts over all the method's stages."""

    recipe: Recipe
    step: int
    steps: int
    weights: dict[str, Tensor]
    optimizers: list[dict[str, Any]] = field(default_factory=list)

    @staticmethod
    def path(run: Path, method: MethodName) -> Path:
        return run / f"{method}.pt"

    @classmethod
    def open(cls, run: Path, method: MethodName) -> Self:
        path = cls.path(run, method)
        if not path.is_file():
            raise DataError(f"{run} has no {path.name}: it is not a run that trained `{method}`")
        try:
            saved = torch.load(path, map_location="cpu", weights_only=True)
            check_version(saved["recipe"], path, FORMAT_VERSION)
            return cls(**saved | {"recipe": parse(Recipe, saved["recipe"], path)})
        except (
            OSError,
            EOFError,
            RuntimeError,
            LookupError,
            TypeError,
            pickle.PickleError,
        ) as error:
            raise DataError(f"{path} is damaged, or is not a livegate checkpoint") from error

    def save(self, run: Path) -> None:
        with replacing(self.path(run, self.recipe.method)) as file:
            torch.save(vars(self) | {"recipe": self.recipe.model_dump_json()}, file)

    def part(self, module: str) -> dict[str, Tensor]:
        """The weights of one of the method's modules."""
        prefix = f"{module}."
        return {k.removeprefix(prefix): v for k, v in self.weights.items() if k.startswith(prefix)}
