"""Crops passed once through a frozen backbone, so that its readers can train on them for epochs."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from numpy.random import Generator
from rich.console import Console
from rich.progress import track

from livegate_training.files import replacing
from livegate_training.methods.method import Batch
from livegate_training.models.layers import to_image

_BATCH, _BATCHES_A_FILE = 8, 32


class Bank:
    """Its files let a run resume, and let processes share the work; they can be made again."""

    def __init__(
        self,
        folder: Path,
        size: int,
        seed: int,
        draw: Callable[[Generator, int], Batch],
        backbone: torch.nn.Module,
    ) -> None:
        self._folder, self._seed, self._draw, self._backbone = folder, seed, draw, backbone
        self._batches = range(-(-size // _BATCH))
        self._rows: Batch = {}

    def fill(self, accelerator: Accelerator) -> None:
        starts = self._batches[::_BATCHES_A_FILE]
        mine = starts[accelerator.process_index :: accelerator.num_processes]
        quiet = not accelerator.is_main_process
        for start in track(mine, "backbone", console=Console(stderr=True), disable=quiet):
            self._file(start, accelerator.device)
        accelerator.wait_for_everyone()
        files = [self._file(start, accelerator.device) for start in starts]
        self._rows = _joined([torch.load(file, weights_only=True) for file in files])

    def draw(self, rng: Generator, count: int) -> Batch:
        chosen = torch.from_numpy(rng.integers(len(self._rows["live"]), size=count))
        return {name: column[chosen].float() for name, column in self._rows.items()}

    @torch.no_grad()
    def _file(self, start: int, device: torch.device) -> Path:
        path = self._folder / f"{start:06}.pt"
        if not path.exists():
            batches = []
            for index in self._batches[start : start + _BATCHES_A_FILE]:
                batch = self._draw(np.random.default_rng([self._seed, index]), _BATCH)
                tokens = self._backbone.eval()(to_image(batch.pop("pixels").to(device)))
                batches.append({k: v.cpu().half() for k, v in (batch | tokens._asdict()).items()})
            with replacing(path) as file:
                torch.save(_joined(batches), file)
        return path


def _joined(batches: list[Batch]) -> Batch:
    return {name: torch.cat([batch[name] for batch in batches]) for name in batches[0]}
