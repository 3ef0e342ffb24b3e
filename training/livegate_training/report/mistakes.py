"""The worst mistakes, as pictures."""

from collections.abc import Iterator

from livegate_training.evaluation.scores import Outcome
from livegate_training.report.exhibit import Exhibit, Section
from livegate_training.report.faces import Faces

_SHOWN = 12
_SCALE, _SIZE = 2.5, 160


def worst(outcomes: list[Outcome]) -> list[Outcome]:
    """The farthest from their label first, one for each person before anyone's second."""
    ranked = sorted(
        outcomes, key=lambda one: abs((one.score or 0) - (one.label == "live")), reverse=True
    )
    firsts = {outcome.group: outcome.path for outcome in reversed(ranked)}
    return sorted(ranked, key=lambda outcome: firsts[outcome.group] != outcome.path)[:_SHOWN]


def mistake_sections(outcomes: list[Outcome], faces: Faces) -> Iterator[Section]:
    for title, label, verdict in (
        ("Attacks that passed", "spoof", "live"),
        ("Live captures taken for attacks", "live", "spoof"),
        ("Live captures asked to retry", "live", "retry"),
    ):
        wrong = [one for one in outcomes if (one.label, one.verdict) == (label, verdict)]
        shown = faces.crops(worst(wrong), _SCALE, _SIZE) if wrong else []
        yield Section(
            title,
            f"The worst {len(shown)} of {len(wrong)}, different people first.",
            [Exhibit.of_frames([face], _caption(outcome)) for outcome, face in shown],
        )


def _caption(outcome: Outcome) -> str:
    facts = [
        "no score" if outcome.score is None else f"score {outcome.score:.3f}",
        outcome.attack,
        *outcome.reasons,
        "model-labelled" if outcome.labelled_by == "model" else None,
    ]
    return f"{', '.join(filter(None, facts))}\n{outcome.path}"
