"""`livegate train`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from livegate_training.commands.options import Data
from livegate_training.data.manifest import Manifest
from livegate_training.preset import MethodName, Preset


class MethodChoice(StrEnum):
    detector = "detector"
    frame = "frame"
    eulernet = "eulernet"


def train_command(
    data: Data,
    out: Annotated[Path, Option(metavar="RUN", file_okay=False, help="Where checkpoints go.")],
    preset: Annotated[str, Option(help="A built-in preset's name, or a TOML file.")] = "compact",
    method: Annotated[
        list[MethodChoice] | None,
        Option(help="What to train; repeat it for several.", show_default="frame"),
    ] = None,
    init: Annotated[
        str | None, Option(metavar="FROM", help="Fine-tune a run, a bundle, or `embedded`.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the last checkpoint.")] = False,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change a preset's value, written as in TOML."),
    ] = None,
    save_every: Annotated[float, Option(min=0, help="Seconds between checkpoints.")] = 60,
    workers: Annotated[int, Option(min=0, help="Processes that make batches, for GPUs.")] = 0,
) -> None:
    """Train the detector, the frame model or EulerNet on a data set's `train` split."""
    chosen, manifest = Preset.load(preset, settings or ()), Manifest.open(data)
    from livegate_training.train import Training  # PyTorch takes seconds to load.

    training = Training(chosen, manifest, out, seed, init, resume, save_every, workers)
    names: list[MethodName] = [
        choice.value for choice in dict.fromkeys(method or [MethodChoice.frame])
    ]
    for name in names:
        training.check_free(name)
    for name in names:
        training.train(name)
