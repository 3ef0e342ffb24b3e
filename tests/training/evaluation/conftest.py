import pytest
from tests.training.data.recordings import lay_out, run, video

from livegate_training.commands.evaluate import evaluate_command
from livegate_training.data.manifest import Clip, Manifest, Still


@pytest.fixture(scope="session")
def hostile_name():
    return "<script>[/b]$x_$:cat:門"


@pytest.fixture(scope="session")
def small_set(tmp_path_factory, astronaut, astronaut_jpeg, hostile_name):
    """One photo under both labels, so that one of the two is a mistake under any weights."""
    clip = video([astronaut[:256, n : n + 320].copy() for n in range(8)], fps=10)
    files = {"live.jpg": astronaut_jpeg, "spoof.jpg": astronaut_jpeg, "blank.jpg": None}
    folder = lay_out(tmp_path_factory.mktemp("set"), files | {"empty.jpg": b"", "a.mp4": clip})
    shared = {"source": hostile_name, "split": "dev", "peers": {"peer": 0.9}}
    face = {
        "box": [178, 66, 92, 110],
        "landmarks": [[204, 101], [247, 104], [224, 127], [202, 141], [245, 144]],
    }
    stills = (
        Still(**shared, path="live.jpg", group="a", label="live", faces=[face]),
        Still(**shared, path="spoof.jpg", group="b", label="spoof", faces=[face], detected_by="m"),
        Still(
            **shared, path="blank.jpg", group="c", label="live", faces=[], demographic={"race": "x"}
        ),
        Still(**shared, path="empty.jpg", group="d", label="live"),
    )
    Manifest(folder, stills, (Clip(**shared, path="a.mp4", group="a", label="live"),)).save()
    return folder


@pytest.fixture(scope="session")
def evaluated(small_set):
    """The result of `livegate evaluate`, which leaves `scores.json` beside the manifest."""
    options = ["--scores", small_set / "scores.json", "--robustness", "--json"]
    return run(evaluate_command, "--data", small_set, *options)
