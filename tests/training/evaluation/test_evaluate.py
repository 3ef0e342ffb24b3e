import json

import numpy as np
import pytest
from PIL import Image
from tests.training.data.recordings import run

from livegate_training.commands.evaluate import evaluate_command
from livegate_training.data.manifest import Manifest
from livegate_training.errors import DataError
from livegate_training.evaluation.scores import Scores
from livegate_training.evaluation.scoring import score_split


def test_outcomes_are_the_librarys_own(evaluated, small_set, liveness):
    outcomes = {one.path: one for one in Scores.open(small_set / "scores.json").outcomes}
    assert set(outcomes) == {"live.jpg", "spoof.jpg", "blank.jpg", "a.mp4"}
    for path, outcome in outcomes.items():
        result = liveness.check(small_set / path)
        assert (outcome.verdict, outcome.score) == (result.verdict, result.score)
    [right] = [outcome for outcome in outcomes.values() if outcome.perturbed]
    mirrored = np.fliplr(Image.open(small_set / right.path))
    assert right.verdict == right.label and len(right.perturbed) == 7
    assert right.perturbed["mirror"] == liveness.check(mirrored).verdict


@pytest.mark.parametrize("level", ["standard", "high"])
def test_one_pass_gives_the_verdicts_of_each_level(evaluated, small_set, liveness, level):
    passed = liveness.check(small_set / "spoof.jpg", security=level).verdict == "live"
    assert (
        json.loads(evaluated.stdout)["stills"]["mean"]["levels"][level]["apcer"]["value"] == passed
    )


def test_json_is_alone_on_standard_output(evaluated):
    summary = json.loads(evaluated.stdout)
    assert (summary["recordings_scored"], summary["recordings_in_split"]) == (4, 5)
    assert summary["stills"]["mean"]["systems"]["peer"]["acer"]["value"] == 0.5
    assert summary["stills"]["groups"]["race: x"]["reasons"] == {"no_face": 1}
    assert "empty.jpg" in summary["skipped"][0]["path"] and "empty.jpg" in evaluated.stderr
    counts = {
        name: (one["count"], one["total"])
        for name, one in summary["detector"].items()
        if isinstance(one, dict)
    }
    assert counts == {"found": (1, 1), "faces_in_empty_pictures": (0, 1)}


def test_tables_show_names_as_they_are(small_set, hostile_name):
    output = run(evaluate_command, "--data", small_set, "--limit", 2).stdout
    assert hostile_name in output and "of 5 recordings scored" in output


def test_a_limit_takes_the_same_sample_each_time(small_set, liveness):
    manifest = Manifest.open(small_set)
    first, second = (score_split(liveness, manifest, "dev", limit=2) for _ in range(2))
    assert first == second and len(first.outcomes) + len(first.skipped) == 2


def test_a_missing_split_is_named(small_set):
    with pytest.raises(DataError, match="no test split; it has: dev"):
        run(evaluate_command, "--data", small_set, "--split", "test")


def test_scores_never_replace_another_kind_of_file(small_set):
    with pytest.raises(DataError, match="not a file of scores"):
        run(evaluate_command, "--data", small_set, "--scores", small_set / "stills.jsonl")
