"""One method's run, from a preset and a manifest to a checkpoint."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path

import torch

from livegate_training.checkpoint import Checkpoint, Recipe
from livegate_training.data.manifest import Manifest
from livegate_training.data.terms import provenance
from livegate_training.errors import DataError
from livegate_training.loop import Loop, Position
from livegate_training.methods.detector import DetectorMethod
from livegate_training.methods.eulernet import EulerNetMethod
from livegate_training.methods.frame import FrameMethod
from livegate_training.methods.method import Method
from livegate_training.preset import MethodName, Preset
from livegate_training.starting import backbone_terms, start_from


@dataclass(frozen=True)
class Training:
    preset: Preset
    manifest: Manifest
    run: Path
    seed: int = 0
    init: str | None = None
    resume: bool = False
    save_every_s: float = 60.0
    workers: int = 0

    def check_free(self, name: MethodName) -> None:
        path = Checkpoint.path(self.run, name)
        if path.exists() and not self.resume:
            raise DataError(f"{path} exists: add --resume to go on with it, or use another --out")

    def train(self, name: MethodName) -> None:
        self.check_free(name)
        saved = (
            Checkpoint.open(self.run, name) if Checkpoint.path(self.run, name).exists() else None
        )
        loop = Loop(self.seed, self.save_every_s, self.workers)
        cache = self.run / f"{name}.cache"
        torch.manual_seed(self.seed)
        method = self._method(name, cache, pretrained=not saved and not self.init)
        if saved:
            inherited = saved.recipe.provenance
        elif self.init:
            inherited = start_from(self.init, name, method.modules)
        else:
            inherited = backbone_terms(self.preset, name)
        listing = "\n".join(recording.model_dump_json() for recording in method.recordings)
        recipe = Recipe(
            method=name,
            preset=self.preset,
            seed=self.seed,
            data=self.manifest.folder.resolve(),
            recordings_sha256=hashlib.sha256(listing.encode()).hexdigest(),
            init=self.init,
            provenance=inherited | provenance(method.recordings),
        )
        steps = sum(stage.schedule.steps for stage in method.stages())

        def save(position: Position) -> None:
            optimizers = position.optimizers if position.step < steps else []
            weights = method.modules.state_dict()
            Checkpoint(recipe, position.step, steps, weights, optimizers).save(self.run)

        start = Position(saved.step, saved.optimizers) if saved else Position()
        if saved:
            _check_same(saved.recipe, recipe, self.run)
            method.modules.load_state_dict(saved.weights)
        loop.accelerator.wait_for_everyone()
        if not saved and loop.accelerator.is_main_process:
            shutil.rmtree(cache, ignore_errors=True)
            save(start)
        loop.accelerator.wait_for_everyone()
        loop.run(method, start, save)
        if loop.accelerator.is_local_main_process:
            shutil.rmtree(cache, ignore_errors=True)

    def _method(self, name: MethodName, cache: Path, pretrained: bool) -> Method:
        if name == "detector":
            return DetectorMethod(self.preset.detector, self.manifest, pretrained)
        if name == "frame":
            return FrameMethod(self.preset.frame, self.manifest, pretrained, self.seed, cache)
        return EulerNetMethod(self.preset.eulernet, self.manifest)


def _check_same(saved: Recipe, wanted: Recipe, run: Path) -> None:
    changed = {
        "preset": getattr(saved.preset, saved.method) != getattr(wanted.preset, saved.method),
        "seed": saved.seed != wanted.seed,
        "set of training recordings": saved.recordings_sha256 != wanted.recordings_sha256,
    }
    for what, differs in changed.items():
        if differs:
            raise DataError(
                f"{run} was started with another {what}: resume it as it was, "
                f"or start a new run from it with --init {run}"
            )
