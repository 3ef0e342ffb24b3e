"""The frame model's insides, as in the disentanglement paper: translations, deltas and t-SNE."""

import random
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import matplotlib
import numpy as np
from matplotlib.figure import Figure as Chart
from sklearn.manifold import TSNE

from livegate.vision.geometry import Floats, Pixels, resize
from livegate_training.data.manifest import LABELS
from livegate_training.evaluation.scores import Outcome
from livegate_training.metrics import pooled_source
from livegate_training.report.exhibit import COLOURS, Exhibit, Section
from livegate_training.report.faces import Faces

if TYPE_CHECKING:
    from livegate_training.probe import FrameProbe

_PER_CLASS = 200
_PAIRS = 8
_TILE = 112
_FEWEST_POINTS = 4


def probe_sections(
    probe: "FrameProbe", stills: list[Outcome], faces: Faces, *, show_faces: bool
) -> Iterator[Section]:
    shuffled = random.Random(0).sample(stills, len(stills))
    live, spoof = (
        faces.crops(
            [one for one in shuffled if one.label == label and one.box][:_PER_CLASS],
            probe.crop_scale,
            probe.size,
        )
        for label in LABELS
    )
    if len(live + spoof) >= _FEWEST_POINTS:
        yield _features(probe, live + spoof)
    pairs = min(len(live), len(spoof), _PAIRS)
    if not probe.can_translate:
        yield Section("Translations", "This run has no decoder, so it cannot translate a face.")
    elif pairs and show_faces:
        yield from _translations(probe, *(_stack(chosen[:pairs]) for chosen in (live, spoof)))


def _stack(crops: Sequence[tuple[Outcome, Pixels]]) -> Pixels:
    return np.stack([face for _, face in crops])


def _translations(probe: "FrameProbe", live: Pixels, spoof: Pixels) -> Iterator[Section]:
    as_spoof, as_live = probe.translate(live, spoof), probe.translate(spoof, live)
    yield Section(
        "Translations",
        "Each column is a live face and an unrelated attack, with their liveness features swapped.",
        [
            _row(live, "Live face A"),
            _row(as_spoof, "A's content with B's liveness"),
            _row(spoof, "Attack B"),
            _row(as_live, "B's content with A's liveness"),
        ],
    )
    # Against the reconstruction and not the photo, so that the decoder's own error cancels.
    changes = [
        np.abs(swapped.astype(np.float32) - probe.translate(own, own)).mean(axis=-1)
        for own, swapped in ((live, as_spoof), (spoof, as_live))
    ]
    top = max(float(np.percentile(changes, 99)), 1.0)
    to_spoof, to_live = (
        matplotlib.colormaps["inferno"](change / top, bytes=True)[..., :3] for change in changes
    )
    yield Section(
        "Delta maps",
        "What the swap changed in each reconstructed face above. Black is nothing, and yellow is "
        f"{top:.0f} or more of 255.",
        [_row(to_spoof, "Live to attack"), _row(to_live, "Attack to live")],
    )


def _row(crops: Pixels, caption: str) -> Exhibit:
    tiles = [resize(np.ascontiguousarray(face), _TILE, _TILE) for face in crops]
    return Exhibit.of_frames([np.hstack(tiles)], caption)


def _features(probe: "FrameProbe", crops: Sequence[tuple[Outcome, Pixels]]) -> Section:
    liveness, content = probe.features(_stack(crops))
    outcomes = [outcome for outcome, _ in crops]
    return Section(
        "t-SNE of the features",
        "Liveness features should part the classes and mix the sources; content features should "
        "mix the classes.",
        [
            Exhibit.of_chart(_scatter(features, outcomes), name)
            for name, features in (("Liveness features", liveness), ("Content features", content))
            if features is not None
        ],
    )


def _scatter(features: Floats, outcomes: Sequence[Outcome]) -> Chart:
    perplexity = min(30, (len(features) - 1) / 3)
    points = TSNE(perplexity=perplexity, init="random", random_state=0).fit_transform(features)
    chart = Chart((5.4, 3.2))
    labels = [str(outcome.label) for outcome in outcomes]
    sources = [pooled_source(outcome.source) for outcome in outcomes]
    for axes, names in zip(chart.subplots(1, 2), (labels, sources), strict=True):
        for name in sorted(set(names)):
            axes.scatter(
                *points[np.array(names) == name].T, s=8, color=COLOURS.get(name), label=name
            )
        axes.set(xticks=[], yticks=[])
        axes.legend(
            loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, fontsize=7, columnspacing=0.5
        )
    return chart
