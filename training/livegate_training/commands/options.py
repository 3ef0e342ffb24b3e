"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from livegate_training.data.manifest import Split

Data = Annotated[Path, Option(metavar="DIR", help="The folder that holds the manifest.")]
Model = Annotated[
    Path | None, Option(metavar="DIR", help="A model bundle.", show_default="the embedded one")
]
SplitName = Annotated[Split, Option("--split", help="The split to score.")]
Limit = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Score a random sample of N, the same on every run."),
]
