"""`livegate evaluate`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from livegate import Liveness
from livegate_training.commands.options import Data, Limit, Model, SplitName
from livegate_training.commands.terminal import list_skipped, say, show
from livegate_training.data.manifest import Manifest
from livegate_training.data.reading import LIMITS
from livegate_training.evaluation.figures import Summary
from livegate_training.evaluation.scores import Scores
from livegate_training.evaluation.scoring import score_split
from livegate_training.evaluation.summary import summarise
from livegate_training.evaluation.tables import LEGEND, headline, tables


def evaluate_command(
    data: Data,
    split: SplitName = "dev",
    model: Model = None,
    limit: Limit = None,
    robustness: Annotated[
        bool,
        Option("--robustness", help="Also check each right verdict under seven harmless changes."),
    ] = False,
    scores: Annotated[
        Path | None,
        Option(metavar="FILE", dir_okay=False, help="Save each recording's outcome, for `report`."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Measure a bundle's error rates on a split, through the service's own path."""
    manifest = Manifest.open(data)
    if scores:
        Scores.check_replaceable(scores)
    with closing(Liveness(model, limits=LIMITS)) as liveness:
        scored = score_split(liveness, manifest, split, limit=limit, robustness=robustness)
    try:
        list_skipped(scored.skipped)
        _print(summarise(scored), as_json)
    finally:  # A closed pipe must not cost the scores, nor a full disk the figures.
        if scores:
            scored.save(scores)


def _print(summary: Summary, as_json: bool) -> None:
    if as_json:
        echo(summary.model_dump_json(indent=2))
        return
    say(headline(summary))
    say(LEGEND)
    for table in tables(summary):
        show(table)
