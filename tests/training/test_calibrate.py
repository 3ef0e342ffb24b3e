import numpy as np
import pytest

from livegate.inference.frame import fuse
from livegate_training.calibrate import balance, fit_calibration, fit_thresholds
from livegate_training.data.manifest import Still


def test_two_normal_classes_give_bayes_slope_and_the_midpoint_whatever_their_sizes():
    rng = np.random.default_rng(0)
    signal = np.r_[rng.normal(0.9, 0.2, 20_000), rng.normal(0.3, 0.2, 4000)]
    live = np.arange(24_000) < 20_000
    fitted = fit_calibration(signal, live, np.where(live, 0.5 / 20_000, 0.5 / 4000))
    assert fitted.centre == pytest.approx(0.6, abs=0.01)
    assert fitted.slope == pytest.approx(0.6 / 0.2**2, rel=0.06)


def test_a_signal_that_is_worse_than_chance_is_not_turned_upside_down():
    signal = np.array([0.1, 0.2, 0.8, 0.9])
    assert fit_calibration(signal, np.array([True, True, False, False]), np.full(4, 0.25)) is None


def test_the_strict_levels_sit_at_one_percent():
    scores = np.r_[np.linspace(0.2, 1, 1001), np.linspace(0, 0.8, 1001)]
    levels = fit_thresholds(scores, np.arange(2002) < 1001, np.ones(2002))
    assert dict(levels) == pytest.approx({"low": 0.208, "standard": 0.5, "high": 0.792}, abs=1e-3)


def test_levels_never_cross_when_the_classes_are_far_apart():
    levels = fit_thresholds(np.array([0.99, 0.01]), np.array([True, False]), np.ones(2))
    assert levels.low < levels.standard < levels.high


def test_a_large_source_counts_no_more_than_a_small_one():
    cells = [("door", "live")] * 3 + [("desk", "live"), ("door", "spoof")]
    stills = [Still(path="x", source=s, group="g", split="dev", label=label) for s, label in cells]
    assert balance(stills)[1] == pytest.approx([1 / 12, 1 / 12, 1 / 12, 1 / 4, 1 / 2])


def test_the_fusions_of_table_6():
    assert [fuse(kind, 0.25, 0.75) for kind in ("lbp", "depth", "max", "mean")] == [
        0.25,
        0.75,
        0.75,
        0.5,
    ]
