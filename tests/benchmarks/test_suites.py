import pytest
import uvloop
from benchmarks.inputs import Inputs
from benchmarks.machine import cores
from benchmarks.setting import Setting
from benchmarks.suites import soak


@pytest.fixture
def setting(corpus, tmp_path):
    return Setting(Inputs(corpus), tmp_path, cores(), model=None, quick=True)


def test_a_short_soak_gets_only_the_expected_outcomes_and_leaves_no_session(setting):
    findings = uvloop.run(soak.run(setting))
    measured = {target.measure: target.measured.median for target in findings.targets}
    assert measured["soak: unexpected outcomes"] == measured["soak: sessions left open"] == 0
    outcomes = {outcome for _, outcome, _ in findings.tables[0].rows}
    assert outcomes == {"ok", "undecodable", "unsupported_media", "unauthorized", "abandoned"}
