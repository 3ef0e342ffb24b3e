"""Putting the report's sections and tables on one page."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from livegate import Liveness
from livegate.inference.detector import Detector
from livegate_training.data.manifest import LABELS, Manifest
from livegate_training.data.reading import Skipped, clip_frames, read_each
from livegate_training.evaluation.captures import Captures
from livegate_training.evaluation.figures import OURS, Summary
from livegate_training.evaluation.scores import Scores
from livegate_training.evaluation.summary import summarise
from livegate_training.evaluation.tables import LEGEND, headline, percent, tables
from livegate_training.report.charts import chart_sections
from livegate_training.report.disentanglement import probe_sections
from livegate_training.report.exhibit import Section, chart_style
from livegate_training.report.faces import Faces
from livegate_training.report.magnification import EXPLANATION, magnified
from livegate_training.report.mistakes import mistake_sections

if TYPE_CHECKING:
    from livegate_training.probe import FrameProbe

FACES_NOTICE = (
    "This report shows people's faces. Share it only as their consent and the data's terms allow."
)


def render(
    scores: Scores,
    manifest: Manifest,
    liveness: Liveness,
    skipped: list[Skipped],
    *,
    probe: "FrameProbe | None" = None,
    clips: Sequence[Path] = (),
    show_faces: bool = True,
) -> str:
    """The page's HTML. Files that cannot be read are added to `skipped`, which the page lists."""
    summary, faces = summarise(scores), Faces(manifest, skipped)
    with chart_style():
        sections = [section for section in _charts(scores, summary) if section.exhibits]
        if show_faces:
            pictures = [
                *mistake_sections(scores.outcomes, faces),
                _magnification(clips, scores, faces, liveness.detector),
            ]
            sections += [section for section in pictures if section.exhibits]
        if probe:
            stills = scores.labelled("stills")
            sections += probe_sections(probe, stills, faces, show_faces=show_faces)
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    return environment.get_template("page.html").render(
        headline=headline(summary),
        notice=FACES_NOTICE if show_faces else None,
        legend=LEGEND,
        highlights=list(_highlights(summary)),
        sections=sections,
        tables=tables(summary),
        terms={name: model.provenance for name, model in liveness.bundle.spec.models.items()},
        skipped=skipped,
    )


def _highlights(summary: Summary) -> Iterator[tuple[str, str]]:
    for name, medium in summary.media.items():
        if medium.mean:
            rates = medium.mean.systems[OURS]
            yield f"mean ACER on {name}", percent(rates.acer)
            yield f"mean EER on {name}", percent(rates.eer)


def _charts(scores: Scores, summary: Summary) -> Iterator[Section]:
    for name, medium in summary.media.items():
        captures = Captures(scores.labelled(name))
        yield from chart_sections(name.capitalize(), captures, medium, scores.thresholds)


def _magnification(
    clips: Sequence[Path], scores: Scores, faces: Faces, detector: Detector
) -> Section:
    """The given clips, or else one of each class."""
    by_class = {
        outcome.label: outcome.path
        for outcome in sorted(scores.labelled("clips"), key=lambda one: one.verdict == one.label)
    }
    captions = {clip: clip.name for clip in clips} or {
        faces.manifest.folder / by_class[label]: f"{label}: {by_class[label]}"
        for label in LABELS
        if label in by_class
    }
    exhibits = read_each(
        lambda clip: magnified(clip_frames(clip), detector, captions[clip]),
        list(captions),
        Path,
        "",
        faces.skipped,
    )
    return Section("Eulerian magnification", EXPLANATION, list(exhibits))
