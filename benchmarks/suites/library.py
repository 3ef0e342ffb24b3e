"""JPEG to verdict on one core, against the baseline."""

import time
from collections.abc import Callable, Sequence

from benchmarks.baseline.pipeline import Pipeline
from benchmarks.figures import Comparison, Findings, Spread, Target
from benchmarks.machine import pinned
from benchmarks.setting import Setting
from livegate import Liveness
from livegate_training.table import Table

_TURN = 10


def _mean_ms(checks: Sequence[Callable[[bytes], object]], photos: Sequence[bytes]) -> list[float]:
    """The checks take short turns: both meet the same machine, and each keeps warm caches."""
    totals = [0.0] * len(checks)
    for first in range(0, len(photos), _TURN):
        for index, check in enumerate(checks):
            start = time.perf_counter()
            for photo in photos[first : first + _TURN]:
                check(photo)
            totals[index] += time.perf_counter() - start
    return [1000 * total / len(photos) for total in totals]


async def run(setting: Setting) -> Findings:
    stills, large = setting.inputs.webcam_stills, setting.inputs.large_photo.file
    cases = {
        "VGA JPEG": (stills[::16] if setting.quick else stills, 2),
        "12 MP photo": ([large] * (3 if setting.quick else 10), 4),
    }
    checks = (
        Liveness(setting.model, device="cpu").check,
        Pipeline(setting.baseline_networks, setting.model).check,
    )
    findings, rows = Findings(), []
    for name, (photos, goal) in cases.items():
        with pinned(setting.one_core):
            _mean_ms(checks, photos[:1])
            rounds = [_mean_ms(checks, photos) for _ in range(setting.rounds)]
        ours, theirs = map(Spread.of, zip(*rounds, strict=True))
        speed = Spread.of(baseline / livegate for livegate, baseline in rounds)
        rows.append([name, str(len(photos)), str(ours), str(theirs), str(speed)])
        measure = f"library, {name}: times the baseline's speed"
        findings.targets.append(
            Target(measure=measure, bound="at least", goal=goal, measured=speed)
        )
        bars = {"livegate": ours, "baseline": theirs}
        findings.comparisons.append(Comparison(title=f"{name}: ms (less is better)", bars=bars))
    columns = ["input", "checks a round", "livegate ms", "baseline ms", "times the speed"]
    findings.tables.append(Table("Library against the baseline, one core", columns, rows))
    return findings
