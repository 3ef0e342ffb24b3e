"""Turns a run's checkpoints into a calibrated bundle."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import numpy as np
import torch
from torch import nn

from livegate.inference.bundle import (
    MANIFEST,
    Bundle,
    BundleSpec,
    Calibration,
    CropSpec,
    DetectorSpec,
    FrameSpec,
    Graph,
    TemporalSpec,
    sha256,
)
from livegate.inference.observer import Observer
from livegate.inference.runtime import Runtime
from livegate.vision.geometry import Pixels, resize
from livegate_training.calibrate import calibrate_frame, calibrate_temporal
from livegate_training.checkpoint import Checkpoint
from livegate_training.data.manifest import Manifest
from livegate_training.data.pictures import read_still
from livegate_training.errors import DataError
from livegate_training.graphs import quantise, trace
from livegate_training.models.detector import DetectorNet
from livegate_training.models.disentangled import FrameNet
from livegate_training.models.eulernet import EulerNet
from livegate_training.parity import check_parity
from livegate_training.preset import MethodName
from livegate_training.starting import BUNDLE_NAMES

_UNFITTED = Calibration(slope=1, centre=0)
_SAMPLES = 3


@dataclass(frozen=True)
class Exported:
    spec: BundleSpec
    trained: tuple[str, ...]
    """The models that came from the run; the others are the embedded bundle's."""
    parity: dict[str, float]


class _Writer:
    """Writes checkpoints' graphs into a folder, and gives each one's part of `bundle.json`."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder, self._manifest = folder, manifest
        self._runtime = Runtime("cpu", 1, Observer())
        self.parity: dict[str, float] = {}

    def detector(self, checkpoint: Checkpoint) -> dict[str, Any]:
        preset = checkpoint.recipe.preset.detector
        samples = [self._samples(preset.size), self._samples(2 * preset.size)]
        common = self._write(checkpoint, DetectorNet(preset), samples, ["cells"])
        spec = DetectorSpec(**common, size=preset.size, min_confidence=preset.min_confidence)
        return {"detector": spec}

    def frame(self, checkpoint: Checkpoint) -> dict[str, Any]:
        preset = checkpoint.recipe.preset.frame
        samples = [self._samples(size) for size in sorted({view.size for view in preset.views})]
        net = FrameNet(preset)
        common = self._write(checkpoint, net, samples, ["lbp", "depth"], bool(preset.backbone))
        crops = [
            CropSpec(scale=v.scale, size=v.size, lbp_norm=1, depth_norm=1) for v in preset.views
        ]
        spec = FrameSpec(
            **common,
            crops=tuple(crops),
            fusion=preset.fusion,
            calibration=_UNFITTED,
            settled=preset.settled,
        )
        spec, thresholds = calibrate_frame(self._runtime, self._folder, spec, self._manifest)
        return {"frame": spec, "thresholds": thresholds}

    def eulernet(self, checkpoint: Checkpoint) -> dict[str, Any]:
        preset = checkpoint.recipe.preset.eulernet
        stills = self._samples(preset.size)
        drifting = np.stack([np.roll(stills, shift, 2) for shift in range(preset.frames)], 1)
        spec = TemporalSpec(
            **self._write(checkpoint, EulerNet(preset), [drifting], ["temporal"]),
            size=preset.size,
            crop_scale=preset.crop_scale,
            window_frames=preset.frames,
            spacing_ms=preset.spacing_ms,
            live_norm=1,
            calibration=_UNFITTED,
        )
        spec = calibrate_temporal(self._runtime, self._folder, spec, self._manifest, preset)
        return {"temporal": spec}

    def _samples(self, size: int) -> Pixels:
        stills = [still for still in self._manifest.stills if still.faces and still.split != "test"]
        if not stills:
            raise DataError(f"{self._manifest.folder} has no still with a face to check parity on")
        chosen = np.linspace(0, len(stills) - 1, _SAMPLES, dtype=int)
        pictures = (read_still(self._manifest.file(stills[index]))[0] for index in chosen)
        return np.stack([resize(picture, size, size) for picture in pictures])

    def _write(
        self,
        checkpoint: Checkpoint,
        network: nn.Module,
        samples: list[Pixels],
        outputs: Sequence[str],
        quantised: bool = False,
    ) -> dict[str, Any]:
        """The fields that every model's spec has."""
        folder, name = self._folder, BUNDLE_NAMES[checkpoint.recipe.method]
        graph = Graph(file=f"{name}.onnx", cuda_file=f"{name}-cuda.onnx" if quantised else None)
        network.load_state_dict(checkpoint.part("net"))
        example = torch.from_numpy(samples[0][:2])
        trace(network, example, outputs, folder / graph.file, any_size=len(samples) > 1)
        if graph.cuda_file:
            quantise(folder / graph.file, folder / graph.cuda_file, folder / f"{name}.weights")
        self.parity |= check_parity(network, self._runtime, folder, graph, samples)
        files = {path.name: sha256(path) for path in sorted(folder.glob(f"{name}*"))}
        return {"graph": graph, "files": files, "provenance": checkpoint.recipe.provenance}


def export(
    run: Path, out: Path, data: Path | None, name: str, version: str, temporal: bool = True
) -> Exported:
    """Write the bundle `out`, whole or not at all. `data` defaults to each model's own."""
    methods: list[MethodName] = [
        m for m in get_args(MethodName) if Checkpoint.path(run, m).exists()
    ]
    if not temporal:
        methods = [method for method in methods if method != "eulernet"]
    if not methods:
        raise DataError(f"{run} holds no checkpoint to export: make one with livegate train")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise DataError(f"{out} is in the way of a new bundle: move it, or use another --out")
    checkpoints = [Checkpoint.open(run, method) for method in methods]
    for checkpoint in checkpoints:
        if checkpoint.step < checkpoint.steps:
            raise DataError(
                f"{Checkpoint.path(run, checkpoint.recipe.method)} stopped at step "
                f"{checkpoint.step} of {checkpoint.steps}: finish it with livegate train --resume"
            )
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent, prefix=f".{out.name}.") as draft:
        folder = Path(draft) / "bundle"
        folder.mkdir()
        fields: dict[str, Any] = {"name": name, "version": version}
        fields |= {} if temporal else {"temporal": None}
        parity: dict[str, float] = {}
        for checkpoint in checkpoints:
            writer = _Writer(folder, Manifest.open(data or checkpoint.recipe.data))
            fields |= getattr(writer, checkpoint.recipe.method)(checkpoint)
            parity |= writer.parity
        spec = BundleSpec(**_filled_in(fields, folder))
        (folder / MANIFEST).write_text(spec.model_dump_json(indent=2) + "\n", encoding="utf-8")
        folder.replace(out)
    return Exported(spec, tuple(BUNDLE_NAMES[method] for method in methods), parity)


def _filled_in(fields: dict[str, Any], folder: Path) -> dict[str, Any]:
    """`fields` with the embedded bundle's models where it has none, their files copied."""
    lacking = set(BUNDLE_NAMES.values()) - set(fields)
    if not lacking:
        return fields
    embedded = Bundle.open()
    for name, model in embedded.spec.models.items():
        for file in model.files if name in lacking else ():
            shutil.copyfile(embedded.folder / file, folder / file)
    return dict(embedded.spec) | fields
