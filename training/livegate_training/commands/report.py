"""`livegate report`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Option

from livegate import Liveness
from livegate_training.commands.options import Data, Limit, Model
from livegate_training.commands.terminal import list_skipped, say
from livegate_training.data.manifest import Manifest, Split
from livegate_training.data.reading import LIMITS
from livegate_training.errors import DataError
from livegate_training.evaluation.scores import Scores
from livegate_training.evaluation.scoring import fingerprint, score_split
from livegate_training.files import replacing


def report_command(
    data: Data,
    out: Annotated[Path, Option(metavar="FILE.html", dir_okay=False)] = Path("report.html"),
    split: Annotated[Split | None, Option(help="The split to score.", show_default="dev")] = None,
    model: Model = None,
    run: Annotated[
        Path | None,
        Option(metavar="DIR", help="A frame model's run, for translations, delta maps and t-SNE."),
    ] = None,
    scores: Annotated[
        Path | None, Option(metavar="FILE", help="Reuse what `evaluate --scores` saved.")
    ] = None,
    clip: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A clip to magnify.", show_default="one of each class"),
    ] = None,
    limit: Limit = None,
    faces: Annotated[bool, Option(help="Show faces: mistakes, translations and clips.")] = True,
) -> None:
    """Write an evaluation as one self-contained web page. It shows people's faces."""
    # Here, so that the other commands do not wait for Matplotlib to load.
    from livegate_training.report.page import FACES_NOTICE, render

    if out.suffix.lower() not in (".html", ".htm"):
        raise DataError(f"--out must name an .html file, not {out}")
    if scores and limit:
        raise DataError("--limit does not apply to saved --scores")
    manifest, probe = Manifest.open(data), None
    if run:
        from livegate_training.probe import FrameProbe  # Only this option needs torch.

        probe = FrameProbe.open(run)
    with closing(Liveness(model, limits=LIMITS)) as liveness:
        if scores:
            scored = _saved_scores(scores, manifest, liveness, split)
        else:
            scored = score_split(liveness, manifest, split or "dev", limit=limit)
        skipped = list(scored.skipped)
        page = render(
            scored, manifest, liveness, skipped, probe=probe, clips=clip or (), show_faces=faces
        )
    with replacing(out) as file:
        file.write(page.encode(errors="backslashreplace"))
    list_skipped(skipped)
    say(f"Wrote {out}. {FACES_NOTICE if faces else 'It shows no faces.'}")


def _saved_scores(
    path: Path, manifest: Manifest, liveness: Liveness, split: Split | None
) -> Scores:
    scores = Scores.open(path)
    if scores.bundle_sha256 != fingerprint(liveness.bundle):
        raise DataError(f"{path} was scored by another bundle: give that one as --model")
    if split not in (None, scores.split):
        raise DataError(f"{path} holds the scores of {scores.split}, not of {split}")
    labels = {one.path: one.label for one in manifest.recordings if one.split == scores.split}
    for outcome in scores.outcomes:
        if labels.get(outcome.path, "absent") != outcome.label:
            raise DataError(
                f"{path} does not fit {manifest.folder}, at {outcome.path}: run evaluate again"
            )
    return scores
