"""livegate's error rates beside the peers', in each source and as the mean over sources."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Self

import numpy as np

from livegate.inference.bundle import Thresholds
from livegate.liveness.result import Signals
from livegate_training import metrics
from livegate_training.evaluation.captures import Captures
from livegate_training.evaluation.figures import OURS, Comparison, Figure, Level, Rates
from livegate_training.metrics import Doubles, Sample, mean_of

PEER_THRESHOLD = 0.5

Samples = dict[str, Sample]
"""Keyed by the fields of `Rates`."""


def default_threshold(system: str, thresholds: Thresholds) -> float:
    return thresholds.standard if system == OURS else PEER_THRESHOLD


def compare(
    captures: Captures, thresholds: Thresholds
) -> tuple[dict[str, Comparison], Comparison | None]:
    """Each source's figures, and their plain mean over the sources that have both classes."""
    sources = {name: _Source.of(part, thresholds) for name, part in captures.by_source().items()}
    counted = [source for source in sources.values() if source.captures.has_both_classes]
    each = {name: source.comparison(thresholds) for name, source in sources.items()}
    return each, _mean(counted).comparison(None) if counted else None


def apcer_by_attack(captures: Captures, thresholds: Thresholds) -> dict[str, dict[str, Figure]]:
    """For each kind of attack, the share that each system accepts."""
    attacks = captures.where(lambda outcome: outcome.label == "spoof")
    return {
        kind: {
            system: share
            for system, scores in part.systems.items()
            if (share := part.share(scores >= default_threshold(system, thresholds)))
        }
        for kind, part in attacks.by(lambda outcome: [outcome.attack_kind]).items()
    }


@dataclass(frozen=True)
class _Source:
    captures: Captures
    systems: dict[str, Samples]
    levels: dict[str, Samples]
    signal_eer: dict[str, float]

    @classmethod
    def of(cls, captures: Captures, thresholds: Thresholds) -> Self:
        return cls(
            captures,
            {
                system: _all_rates(captures, scores, default_threshold(system, thresholds))
                for system, scores in captures.systems.items()
            },
            {
                level: _errors(captures, captures.systems[OURS], threshold)
                for level, threshold in thresholds
            },
            _signal_eer(captures),
        )

    def comparison(self, thresholds: Thresholds | None) -> Comparison:
        """With no thresholds, leave out the kinds of attack, which differ between sources."""
        kinds = apcer_by_attack(self.captures, thresholds) if thresholds else {}
        return Comparison(
            live=int(self.captures.live.sum()),
            attacks=int((~self.captures.live).sum()),
            people=len({outcome.group for outcome in self.captures.outcomes}),
            systems={
                system: Rates(
                    **_figures(samples),
                    apcer_by_attack={kind: shares[system] for kind, shares in kinds.items()},
                )
                for system, samples in self.systems.items()
            },
            levels={level: Level(**_figures(samples)) for level, samples in self.levels.items()},
            signal_eer=self.signal_eer,
        )


def _figures(samples: Samples) -> dict[str, Figure]:
    return {name: Figure.of(sample) for name, sample in samples.items()}


def _errors(captures: Captures, scores: Doubles, threshold: float) -> Samples:
    wrong = (scores >= threshold) != captures.live
    classes = {"apcer": ~captures.live, "bpcer": captures.live}
    return {
        name: captures.bootstrap.share(wrong, among)
        for name, among in classes.items()
        if among.any()
    }


def _all_rates(captures: Captures, scores: Doubles, threshold: float) -> Samples:
    rates = _errors(captures, scores, threshold)
    live, bootstrap = captures.live, captures.bootstrap
    if not live.all():
        kinds = np.array([outcome.attack_kind for outcome in captures.outcomes])
        each = [
            bootstrap.share(scores >= threshold, ~live & (kinds == kind))
            for kind in np.unique(kinds[~live])
        ]
        rates["worst_apcer"] = metrics.worst_of(each)
    if captures.has_both_classes:
        rates["acer"] = mean_of([rates["apcer"], rates["bpcer"]])
        rates["worst_acer"] = mean_of([rates["worst_apcer"], rates["bpcer"]])
        rates["eer"] = bootstrap.measure(lambda *both: metrics.equal_error(*both)[0], scores, live)
        for name, figure in {
            "auc": partial(metrics.area_under_curve),
            "bpcer_at_apcer_1": partial(metrics.bpcer_at, apcer=0.01),
            "bpcer_at_apcer_5": partial(metrics.bpcer_at, apcer=0.05),
        }.items():
            rates[name] = Sample(figure(scores[live], scores[~live]), np.empty(0))
    return rates


def _signal_eer(captures: Captures) -> dict[str, float]:
    """Each signal on its own, over the captures that have it, whatever their verdict."""
    eers = {}
    for name in Signals.model_fields:
        values = np.array([getattr(outcome.signals, name) for outcome in captures.outcomes], float)
        live, attacks = (
            values[~np.isnan(values) & kept] for kept in (captures.live, ~captures.live)
        )
        if live.size and attacks.size:
            eers[name] = metrics.equal_error(live, attacks)[0]
    return eers


def _mean(sources: Sequence[_Source]) -> _Source:
    signals = [source.signal_eer for source in sources]
    return _Source(
        Captures([outcome for source in sources for outcome in source.captures.outcomes]),
        _mean_samples([source.systems for source in sources]),
        _mean_samples([source.levels for source in sources]),
        {name: fmean(eers[name] for eers in signals) for name in _in_all(signals)},
    )


def _mean_samples(sources: Sequence[dict[str, Samples]]) -> dict[str, Samples]:
    return {
        key: {name: mean_of([source[key][name] for source in sources]) for name in sources[0][key]}
        for key in _in_all(sources)
    }


def _in_all(mappings: Sequence[Mapping[str, object]]) -> Iterable[str]:
    return (key for key in mappings[0] if all(key in mapping for mapping in mappings))
