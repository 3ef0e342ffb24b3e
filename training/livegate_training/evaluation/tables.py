"""An evaluation's figures as tables of plain text, for the terminal and the report alike."""

from collections.abc import Iterator, Mapping

from livegate_training.evaluation.figures import (
    DetectorSummary,
    Figure,
    MediumSummary,
    Robustness,
    Summary,
)
from livegate_training.table import Table

LEGEND = (
    "Rates are in %, with 95% intervals from resampling people. APCER is attacks accepted, BPCER "
    "is live captures rejected (a retry is a rejection), and ACER is their mean."
)


def headline(summary: Summary) -> str:
    return (
        f"Model {summary.model.name} {summary.model.version} on {summary.split}: "
        f"{summary.recordings_scored} of {summary.recordings_in_split} recordings scored"
    )


def tables(summary: Summary) -> list[Table]:
    """Every table that has rows."""
    every: list[Table] = []
    for name, medium in summary.media.items():
        every += [*_by_source(name.capitalize(), medium), *_breakdowns(name.capitalize(), medium)]
    if summary.detector:
        every.append(_detector(summary.detector))
    every.append(_robustness(summary.robustness))
    return [table for table in every if table.rows]


def percent(figure: Figure | float | None) -> str:
    if figure is None:
        return "-"
    if not isinstance(figure, Figure):
        return f"{100 * figure:.1f}"
    spread = " [{}, {}]".format(*map(percent, figure.interval)) if figure.interval else ""
    return percent(figure.value) + spread


def _counted(figure: Figure | None) -> list[str]:
    return [f"{figure.count}/{figure.total}" if figure else "-", percent(figure)]


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.items()) or "-"


def _by_source(name: str, medium: MediumSummary) -> Iterator[Table]:
    sources = medium.compared
    systems = [
        (title, system, rates) for title, one in sources for system, rates in one.systems.items()
    ]
    model_labelled = medium.labelled_by.get("model")
    yield Table(
        f"{name}: captures",
        ["source", "live", "attacks", "people"],
        [
            [title, *map(str, (one.live, one.attacks, one.people))]
            for title, one in medium.sources.items()
        ],
        note="The mean of sources takes those that have both classes."
        + (f" {model_labelled} captures are model-labelled." if model_labelled else ""),
    )
    yield Table(
        f"{name}: errors by source",
        ["source", "system", "ACER", "EER", "APCER", "BPCER"],
        [
            [title, system, *map(percent, (rates.acer, rates.eer, rates.apcer, rates.bpcer))]
            for title, system, rates in systems
        ],
        keys=2,
        note="Each system at its default threshold. This ACER is also the HTER.",
    )
    further = {
        "worst_apcer": "worst APCER",
        "worst_acer": "worst ACER",
        "auc": "AUC",
        "bpcer_at_apcer_1": "BPCER at APCER 1%",
        "bpcer_at_apcer_5": "BPCER at APCER 5%",
    }
    yield Table(
        f"{name}: worst cases and operating points",
        ["source", "system", *further.values()],
        [
            [title, system, *(percent(getattr(rates, field).value) for field in further)]
            for title, system, rates in systems
            if rates.auc
        ],
        keys=2,
        note="The worst case is the kind of attack that passes most often.",
    )
    yield Table(
        f"{name}: security levels",
        ["source", "level", "APCER", "BPCER"],
        [
            [title, level, percent(rates.apcer), percent(rates.bpcer)]
            for title, one in sources
            for level, rates in one.levels.items()
        ],
        keys=2,
    )
    signals = list(dict.fromkeys(signal for _, one in sources for signal in one.signal_eer))
    yield Table(
        f"{name}: EER of each signal alone",
        ["source", *signals],
        [
            [title, *(percent(one.signal_eer.get(signal)) for signal in signals)]
            for title, one in sources
            if one.signal_eer
        ],
    )


def _breakdowns(name: str, medium: MediumSummary) -> Iterator[Table]:
    yield Table(
        f"{name}: APCER by kind of attack",
        ["source", "attack", "system", "accepted", "APCER"],
        [
            [source, kind, system, *_counted(rates.apcer_by_attack[kind])]
            for source, one in medium.sources.items()
            for kind in medium.apcer_by_attack
            for system, rates in one.systems.items()
            if kind in rates.apcer_by_attack and len(medium.sources) > 1
        ]
        + [
            ["all", kind, system, *_counted(share)]
            for kind, shares in medium.apcer_by_attack.items()
            for system, share in shares.items()
        ],
        keys=3,
    )
    yield Table(
        f"{name}: retries",
        ["class", "retried", "share", "reasons"],
        [
            [label.replace("_", " "), *_counted(retries.share), _listed(retries.reasons)]
            for label, retries in medium.retries.items()
            if retries.share
        ],
    )
    yield Table(
        f"{name}: outcomes of live captures by group",
        ["group", "live", "spoof", "retry", "missed faces", "BPCER", "retry reasons"],
        [
            [
                title,
                *map(str, (*group.verdicts.values(), group.missed_faces)),
                percent(group.bpcer),
                _listed(group.reasons),
            ]
            for title, group in medium.groups.items()
        ],
    )
    groups = medium.groups.values()
    systems = list(dict.fromkeys(system for one in groups for system in one.below_threshold))
    yield Table(
        f"{name}: live captures scored below the threshold, by group",
        ["group", *systems],
        [
            [title, *(percent(group.below_threshold.get(system)) for system in systems)]
            for title, group in medium.groups.items()
        ],
    )


def _detector(detector: DetectorSummary) -> Table:
    rows = [
        ["labelled face found", *_counted(detector.found)],
        ["median landmark error, of the face's side", "", percent(detector.median_landmark_error)],
        ["second face found", *_counted(detector.second_faces_found)],
        ["a face found where there is none", *_counted(detector.faces_in_empty_pictures)],
    ]
    return Table("Detector", ["measure", "count", "%"], [row for row in rows if row[-1] != "-"])


def _robustness(changes: Mapping[str, Robustness]) -> Table:
    return Table(
        "Robustness of right verdicts on stills",
        ["change", "flipped", "share", "live to spoof", "spoof to live", "live to retry"],
        [
            [
                name.replace("_", " "),
                *_counted(one.flipped),
                *(
                    percent(share and share.value)
                    for share in (one.live_to_spoof, one.spoof_to_live, one.live_to_retry)
                ),
            ]
            for name, one in changes.items()
        ],
    )
