"""The error rates of ISO/IEC 30107-3, with intervals from resampling people.

A higher score is more live, and a score at or above the threshold is accepted. Rates are
fractions. APCER is the share of attacks accepted, BPCER the share of live captures rejected.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import auc, roc_curve

Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]

REJECTED = -1.0
"""The score of a capture that no threshold would accept, such as a `retry`."""

RESAMPLES = 400


def pooled_source(name: str) -> str:
    """Each webcam alone has too few people to measure, so all of them count as one source."""
    return "webcam" if name.startswith("webcam") else name


class Curve(NamedTuple):
    """Both error rates at every threshold, the strictest first."""

    apcer: Doubles
    bpcer: Doubles
    thresholds: Doubles

    @classmethod
    def of(cls, live_scores: ArrayLike, attack_scores: ArrayLike) -> "Curve":
        live, attack = np.asarray(live_scores, float), np.asarray(attack_scores, float)
        if not (live.size and attack.size):
            raise ValueError("an error curve needs both live and attack scores")
        scores = np.concatenate([live, attack])
        apcer, accepted, thresholds = roc_curve(
            np.arange(scores.size) < live.size, scores, drop_intermediate=False
        )
        return cls(apcer, 1 - accepted, thresholds)


def equal_error(live_scores: ArrayLike, attack_scores: ArrayLike) -> tuple[float, float]:
    """The mean of the two rates where they are closest, and a threshold that gives them.

    The threshold lies midway between two scores, so that it sits on no sample.
    """
    curve = Curve.of(live_scores, attack_scores)
    at = 1 + int(np.argmin(np.abs(curve.apcer - curve.bpcer)[1:]))
    return float(curve.apcer[at] + curve.bpcer[at]) / 2, float(curve.thresholds[at : at + 2].mean())


def bpcer_at(live_scores: ArrayLike, attack_scores: ArrayLike, apcer: float) -> float:
    """The lowest BPCER of the thresholds that accept at most `apcer` of the attacks."""
    curve = Curve.of(live_scores, attack_scores)
    return float(curve.bpcer[curve.apcer <= apcer].min())


def area_under_curve(live_scores: ArrayLike, attack_scores: ArrayLike) -> float:
    curve = Curve.of(live_scores, attack_scores)
    return float(auc(curve.apcer, 1 - curve.bpcer))


@dataclass(frozen=True)
class Sample:
    """A figure, and the same figure in each resample of the people (NaN where it has none).

    A plain share also has its `counts`: so many, out of so many.
    """

    value: float
    resampled: Doubles
    counts: tuple[int, int] | None = None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% percentile interval."""
        defined = self.resampled[~np.isnan(self.resampled)]
        if not defined.size:
            return None
        low, high = np.percentile(defined, [2.5, 97.5])
        return float(low), float(high)


def mean_of(samples: Sequence[Sample]) -> Sample:
    """The plain mean, resample by resample."""
    return Sample(
        float(np.mean([sample.value for sample in samples])),
        np.mean([sample.resampled for sample in samples], axis=0),
    )


def worst_of(samples: Sequence[Sample]) -> Sample:
    """The highest, resample by resample."""
    return Sample(
        max(sample.value for sample in samples),
        np.max([sample.resampled for sample in samples], axis=0),
    )


@dataclass(frozen=True)
class Bootstrap:
    """Resamples whole groups, since the captures of one person are alike.

    `groups` names each capture's group. The draws depend on nothing else, so every system
    measured on the same captures meets the same resamples.
    """

    groups: Sequence[str]
    resamples: int = RESAMPLES

    @cached_property
    def _draws(self) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        """How often each resample draws each group, and each capture's group."""
        names, member = np.unique(self.groups, return_inverse=True)
        seed = list("".join(names).encode()[-64:])  # so that sources are drawn independently
        chances = np.full(names.size, 1 / names.size)
        return np.random.default_rng(seed).multinomial(names.size, chances, self.resamples), member

    def _varies(self, among: Flags) -> bool:
        """One person's captures say nothing about the spread between people."""
        return np.unique(self._draws[1][among]).size > 1

    def share(self, happened: Flags, among: Flags) -> Sample:
        """The share of the captures `among` (at least one) for which something `happened`."""
        draws, member = self._draws
        counts, totals = (draws @ np.bincount(member, flags) for flags in (happened & among, among))
        resampled = np.full(self.resamples, np.nan)
        np.divide(counts, totals, out=resampled, where=(totals > 0) & self._varies(among))
        count, total = int(happened[among].sum()), int(among.sum())
        return Sample(count / total, resampled, (count, total))

    def measure(
        self, figure: Callable[[Doubles, Doubles], float], scores: Doubles, live: Flags
    ) -> Sample:
        """A figure of the live and the attack scores, such as the EER."""
        draws, member = self._draws
        resampled = np.full(self.resamples, np.nan)
        for number, draw in enumerate(draws if self._varies(live) and self._varies(~live) else ()):
            classes = [np.repeat(scores[kept], draw[member[kept]]) for kept in (live, ~live)]
            if all(scores.size for scores in classes):
                resampled[number] = figure(*classes)
        return Sample(figure(scores[live], scores[~live]), resampled)
