"""DET curves, score histograms, and error rates with their intervals."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.figure import Figure as Chart
from scipy.special import ndtr, ndtri

from livegate.inference.bundle import Thresholds
from livegate_training.evaluation.captures import Captures
from livegate_training.evaluation.figures import OURS, Figure, MediumSummary
from livegate_training.metrics import Curve
from livegate_training.report.exhibit import COLOURS, Exhibit, Section

_PEER_COLOURS = ("#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#999999")
_DET_TICKS = np.array([0.001, 0.01, 0.05, 0.2, 0.5, 0.8])
_DET_RANGE = (0.0005, 0.9)
_SMALL = (2.75, 2.7)


def chart_sections(
    name: str, captures: Captures, summary: MediumSummary, thresholds: Thresholds
) -> Iterator[Section]:
    sources = captures.by_source()
    systems = dict.fromkeys(system for part in sources.values() for system in part.systems)
    colours = {
        system: "black" if system == OURS else _PEER_COLOURS[(at - 1) % len(_PEER_COLOURS)]
        for at, system in enumerate(systems)
    }
    errors: dict[str, list[tuple[str, Mapping[str, Figure | None]]]] = {
        "ACER by source": [
            (source, {system: rates.acer for system, rates in one.systems.items()})
            for source, one in summary.compared
            if one.live and one.attacks
        ],
        "APCER by kind of attack": list(summary.apcer_by_attack.items()),
        "Live captures scored below the threshold, by group": [
            (title, group.below_threshold) for title, group in summary.groups.items()
        ],
    }
    yield Section(
        f"{name}: errors",
        "Each system at its default threshold; a bar is a 95% interval.",
        [
            Exhibit.of_chart(_dots(dict(rows), colours), title)
            for title, rows in errors.items()
            if rows
        ],
    )
    yield Section(
        f"{name}: DET curves",
        "Both errors at every threshold; lower left is better. Zero is drawn at the edge.",
        [
            Exhibit.of_chart(_det(part, colours), source)
            for source, part in sources.items()
            if part.has_both_classes
        ],
    )
    yield Section(
        f"{name}: scores",
        "The lines are the thresholds of the three security levels.",
        [
            Exhibit.of_chart(_histogram(part, thresholds), source)
            for source, part in sources.items()
        ],
    )


def _dots(rows: Mapping[str, Mapping[str, Figure | None]], colours: dict[str, str]) -> Chart:
    chart = Chart((5.4, 1.0 + len(rows) * (0.2 + 0.08 * len(colours))))
    axes = chart.subplots()
    for place, (system, colour) in enumerate(colours.items()):
        offset = 0.7 * ((place + 0.5) / len(colours) - 0.5)
        drawn = {
            at + offset: one for at, row in enumerate(rows.values()) if (one := row.get(system))
        }
        values = [100 * figure.value for figure in drawn.values()]
        axes.plot(values, list(drawn), "o", color=colour, markersize=4, label=system, clip_on=False)
        for y, figure in drawn.items():
            if figure.interval:
                axes.plot(100 * np.array(figure.interval), [y, y], color=colour, linewidth=1)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(xlabel="%", xlim=(0, max(axes.get_xlim()[1], 5)), ylim=(len(rows) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)
    chart.legend(loc="outside upper center", ncols=4)
    return chart


def _det(captures: Captures, colours: dict[str, str]) -> Chart:
    chart = Chart(_SMALL)
    axes = chart.subplots()
    for system, scores in captures.systems.items():
        curve = Curve.of(scores[captures.live], scores[~captures.live])
        rates = (np.clip(rate, *_DET_RANGE) for rate in (curve.apcer, curve.bpcer))
        axes.plot(*rates, color=colours[system], label=system, linewidth=2 if system == OURS else 1)
    axes.set(xlim=(0.8 * _DET_RANGE[0], 0.89), ylim=(0.8 * _DET_RANGE[0], 0.89))
    for scale, axis in ((axes.set_xscale, axes.xaxis), (axes.set_yscale, axes.yaxis)):
        scale("function", functions=(ndtri, ndtr))
        axis.set_ticks(_DET_TICKS, [f"{100 * tick:g}" for tick in _DET_TICKS])
    axes.set(xlabel="APCER, %", ylabel="BPCER, %")
    axes.grid(alpha=0.3)
    chart.legend(loc="outside upper center", ncols=2)
    return chart


def _histogram(captures: Captures, thresholds: Thresholds) -> Chart:
    chart = Chart(_SMALL)
    axes = chart.subplots()
    for label, colour in COLOURS.items():
        scores = [
            one.score for one in captures.outcomes if one.label == label and one.score is not None
        ]
        if scores:
            bins = np.linspace(0, 1, 21).tolist()
            axes.hist(scores, bins, color=colour, alpha=0.6, label=f"{label} ({len(scores)})")
    for level, threshold in thresholds:
        axes.axvline(
            threshold, color="black", linewidth=1, linestyle="-" if level == "standard" else ":"
        )
    axes.set(xlabel="score", ylabel="captures", xlim=(0, 1))
    axes.locator_params("y", integer=True)
    if axes.patches:
        chart.legend(loc="outside upper center", ncols=2)
    return chart
