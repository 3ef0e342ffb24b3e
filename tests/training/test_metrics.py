import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from livegate_training import metrics

LIVE = [0.9, 0.8, 0.7, 0.3]
ATTACKS = [0.6, 0.2, 0.1, 0.0]
scores = st.lists(st.integers(0, 20).map(lambda n: n / 20), min_size=1, max_size=25).map(np.array)


def test_worked_values():
    assert metrics.equal_error(LIVE, ATTACKS) == pytest.approx((0.25, 0.45))
    assert metrics.area_under_curve(LIVE, ATTACKS) == 15 / 16
    assert metrics.bpcer_at(LIVE, ATTACKS, 0.01) == 0.25
    assert metrics.bpcer_at(LIVE, ATTACKS, 0.25) == 0


def test_separable_scores_have_their_threshold_midway():
    assert metrics.equal_error([0.9, 0.8], [0.2, 0.1]) == pytest.approx((0, 0.5))


def test_two_normals_meet_at_their_known_error():
    quantiles = stats.norm.ppf(np.linspace(0.0005, 0.9995, 1000))
    eer, threshold = metrics.equal_error(quantiles + 2, quantiles)
    assert (eer, threshold) == pytest.approx((stats.norm.cdf(-1), 1), abs=0.003)


def test_one_class_alone_has_no_curve():
    with pytest.raises(ValueError, match="both live and attack"):
        metrics.equal_error(LIVE, [])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(scores, scores)
def test_figures_match_plain_counting(live, attacks):
    eer, threshold = metrics.equal_error(live, attacks)
    assert eer == pytest.approx((np.mean(live < threshold) + np.mean(attacks >= threshold)) / 2)
    wins = stats.mannwhitneyu(live, attacks, method="asymptotic").statistic
    assert metrics.area_under_curve(live, attacks) == pytest.approx(wins / live.size / attacks.size)
    allowed = [np.mean(live < t) for t in [*live, 2] if np.mean(attacks >= t) <= 0.1]
    assert metrics.bpcer_at(live, attacks, 0.1) == pytest.approx(min(allowed))


def _interval(groups, happened):
    bootstrap = metrics.Bootstrap([str(group) for group in groups], resamples=2000)
    return bootstrap.share(happened, np.ones(len(happened), bool)).interval


def test_independent_captures_give_the_binomial_interval():
    expected = np.array(stats.binom.interval(0.95, 200, 0.2)) / 200
    assert _interval(range(200), np.arange(200) < 40) == pytest.approx(expected, abs=0.011)


def test_more_frames_of_the_same_people_do_not_narrow_an_interval():
    people, wrong = np.arange(10), np.arange(10) < 3
    assert _interval(people.repeat(50), wrong.repeat(50)) == _interval(people, wrong)


def test_one_person_gives_no_interval():
    assert _interval([1] * 10, np.arange(10) < 3) is None


def test_only_webcams_are_pooled():
    assert [metrics.pooled_source(name) for name in ("webcam04", "nuaa")] == ["webcam", "nuaa"]
