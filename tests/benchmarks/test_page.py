import pytest
from benchmarks.figures import Comparison, Findings, Spread, Target, number
from benchmarks.page import CHART, END, PAGE, START, Record, publish


def record(measure, rounds):
    spread = Spread.of(rounds)
    findings = Findings(
        targets=[Target(measure=measure, bound="at least", goal=2, measured=spread)],
        comparisons=[Comparison(title=f"{measure} chart", bars={"livegate": spread})],
    )
    return Record(findings=findings, command="make", hardware="a CPU", model="m", other_load=0)


def test_a_run_replaces_only_its_own_figures_and_shows_a_miss(tmp_path):
    (tmp_path / PAGE).write_text(f"Before.\n{START}\nstale\n{END}\nAfter.\n")
    for name, rounds in (("second", [9]), ("first", [3, 2, 2.5]), ("second", [1, 4, 1.5])):
        publish(tmp_path, name, record(name, rounds), ["first", "second"])
    page = (tmp_path / PAGE).read_text()
    assert page.startswith("Before.\n") and page.endswith("\nAfter.\n") and "stale" not in page
    assert (
        "| first | at least 2 | 2.5 (2 to 3) | met |\n"
        "| second | at least 2 | 1.5 (1 to 4) | **missed** |\n\n"
    ) in page
    assert "a CPU" in page
    assert all(f"{name} chart" in (tmp_path / CHART).read_text() for name in ("first", "second"))


@pytest.mark.parametrize(
    ("bound", "met"),
    [
        ("at least", [False, True, True]),
        ("under", [True, False, False]),
        ("at most", [True, True, False]),
    ],
)
def test_each_bound_treats_its_edge_as_it_reads(bound, met):
    targets = [
        Target(measure="", bound=bound, goal=2, measured=Spread.of([it])) for it in (1, 2, 3)
    ]
    assert [target.met for target in targets] == met


def test_numbers_never_show_an_exponent():
    assert [number(it) for it in (1e-7, 0.2124, 99.99, 12345.6)] == ["0", "0.212", "100", "12,346"]
