"""A selection of outcomes, as the arrays that the metrics take."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from livegate_training.evaluation.figures import OURS, Figure
from livegate_training.evaluation.scores import Outcome
from livegate_training.metrics import RESAMPLES, Bootstrap, Doubles, Flags, pooled_source

Test = Callable[[Outcome], object]


class Captures:
    def __init__(self, outcomes: Sequence[Outcome], resamples: int = RESAMPLES) -> None:
        self.outcomes = outcomes
        self.bootstrap = Bootstrap([outcome.group for outcome in outcomes], resamples)
        self.live = self.flags(lambda outcome: outcome.label == "live")

    def __len__(self) -> int:
        return len(self.outcomes)

    def flags(self, test: Test) -> Flags:
        return np.array([bool(test(outcome)) for outcome in self.outcomes], bool)

    def where(self, test: Test) -> "Captures":
        return Captures(list(filter(test, self.outcomes)), self.bootstrap.resamples)

    def by(self, names: Callable[[Outcome], Iterable[str]]) -> dict[str, "Captures"]:
        """Sort each outcome under each of its names."""
        parts = defaultdict(list)
        for outcome in self.outcomes:
            for name in names(outcome):
                parts[name].append(outcome)
        return {name: Captures(parts[name], self.bootstrap.resamples) for name in sorted(parts)}

    def by_source(self) -> dict[str, "Captures"]:
        return self.by(lambda outcome: [pooled_source(outcome.source)])

    @property
    def has_both_classes(self) -> bool:
        return bool(self.live.any() and not self.live.all())

    @cached_property
    def systems(self) -> dict[str, Doubles]:
        """livegate's scores, then those of each peer that scored every one of these captures."""
        peers = [outcome.peers or {} for outcome in self.outcomes]
        return {OURS: np.array([outcome.standing for outcome in self.outcomes])} | {
            name: np.array([scores[name] for scores in peers])
            for name in peers[0]
            if name != OURS and all(name in scores for scores in peers)
        }

    def share(self, happened: Test | Flags) -> Figure | None:
        if not self:
            return None
        flags = self.flags(happened) if callable(happened) else happened
        return Figure.of(self.bootstrap.share(flags, np.ones(len(self), bool)))
