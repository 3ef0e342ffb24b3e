"""What a benchmark finds: tables, and figures held against their targets."""

from collections.abc import Iterable, Sequence
from statistics import median
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel

from livegate_training.table import Table


def number(value: float) -> str:
    """Three significant digits, and never an exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 3):.3g}"


def percentile_ms(seconds: Sequence[float], percent: float) -> float:
    return 1000 * float(np.percentile(seconds, percent))


def p50_and_p99(seconds: Sequence[float]) -> list[str]:
    return [number(percentile_ms(seconds, it)) if seconds else "-" for it in (50, 99)]


class Spread(BaseModel):
    """The median of a figure over rounds, and its range."""

    median: float
    low: float
    high: float

    @classmethod
    def of(cls, rounds: Iterable[float]) -> Self:
        values = list(rounds)
        return cls(median=median(values), low=min(values), high=max(values))

    def __str__(self) -> str:
        spread = f" ({number(self.low)} to {number(self.high)})" if self.low < self.high else ""
        return number(self.median) + spread


class Target(BaseModel):
    measure: str
    bound: Literal["at least", "under", "at most"]
    goal: float
    measured: Spread

    @property
    def met(self) -> bool:
        value, goal = self.measured.median, self.goal
        return {"at least": value >= goal, "under": value < goal, "at most": value <= goal}[
            self.bound
        ]


class Comparison(BaseModel):
    """One panel of the chart."""

    title: str
    bars: dict[str, Spread]


class Findings(BaseModel):
    tables: list[Table] = []
    targets: list[Target] = []
    comparisons: list[Comparison] = []
    skipped: str | None = None
