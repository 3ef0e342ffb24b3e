import base64
import io
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from tests.training.data.recordings import lay_out, run

from livegate_training.commands.importing import import_command
from livegate_training.commands.prepare import prepare_command
from livegate_training.commands.report import report_command
from livegate_training.commands.train import train_command
from livegate_training.errors import DataError
from livegate_training.evaluation.scores import Outcome, Scores
from livegate_training.report.magnification import FPS, GAIN, magnify
from livegate_training.report.mistakes import worst


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.links, self.images = set(), "", [], {}
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += [attributes[name] for name in ("src", "href") if name in attributes]
        if tag == "img":
            self.images[attributes["alt"]] = base64.b64decode(attributes["src"].split(",")[1])

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def report(evaluated, small_set, tmp_path):
    def write(*options, scores=small_set / "scores.json", out=tmp_path / "report.html"):
        result = run(
            report_command, "--data", small_set, "--scores", scores, "--out", out, *options
        )
        return Page(out), result.stdout

    return write


def test_the_page_stands_alone_and_says_that_it_shows_faces(report, hostile_name):
    page, output = report()
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert "script" not in page.tags and hostile_name in page.text
    assert "shows people's faces" in page.text and "shows people's faces" in output
    assert (
        hostile_name
        in ElementTree.fromstring(page.images["Stills: errors: ACER by source"]).itertext()
    )
    assert {f"Stills: {name}: {hostile_name}" for name in ("DET curves", "scores")} <= set(
        page.images
    )
    assert sum(name.endswith(("\nlive.jpg", "\nspoof.jpg")) for name in page.images) == 1
    assert Image.open(io.BytesIO(page.images["Eulerian magnification: live: a.mp4"])).is_animated
    assert "Robustness" in page.text and "empty.jpg" in page.text


def test_no_faces_leaves_only_charts(report):
    page, output = report("--no-faces")
    assert page.images and all(image.startswith(b"<?xml") for image in page.images.values())
    assert "shows no faces" in output


def test_scores_of_another_bundle_split_or_labelling_are_refused(report, small_set, tmp_path):
    scores, other = Scores.open(small_set / "scores.json"), tmp_path / "other.json"
    relabelled = [outcome.model_copy(update={"label": None}) for outcome in scores.outcomes]
    for change, message in [
        ({"bundle_sha256": "0"}, "another bundle"),
        ({"split": "train"}, "of train, not of dev"),
        ({"outcomes": relabelled}, "run evaluate again"),
        ({"format_version": 2}, "upgrade livegate"),
    ]:
        scores.model_copy(update=change).save(other)
        with pytest.raises(DataError, match=message):
            report("--split", "dev", scores=other)
    with pytest.raises(DataError, match="must name an"):
        report(out=small_set / "live.jpg")


def test_the_worst_mistakes_come_first_with_each_person_once_before_any_twice():
    shared = {"medium": "stills", "source": "s", "label": "spoof", "verdict": "live"}
    outcomes = [
        Outcome(**shared, path=str(score), group=group, score=score)
        for group, score in [("a", 0.8), ("b", 0.6), ("a", 0.9), ("c", 0.7)]
    ]
    assert [outcome.score for outcome in worst(outcomes)] == [0.9, 0.7, 0.6, 0.8]


@pytest.mark.parametrize(("hertz", "gain"), [(1.5, 1 + GAIN), (0.1, 1), (8, 1)])
def test_magnification_amplifies_its_band_alone(hertz, gain):
    wave = 128 + 10 * np.sin(2 * np.pi * hertz * np.arange(200) / FPS)
    frames = np.broadcast_to(wave.round().astype(np.uint8)[:, None, None, None], (200, 4, 4, 3))
    assert magnify(frames)[20:-20].std() / frames[20:-20].std() == pytest.approx(gain, rel=0.1)


def test_a_clip_of_one_frame_is_left_as_it_is(astronaut):
    frame = astronaut[None, :32, :32]
    assert (magnify(frame) == frame).all()


@pytest.mark.parametrize("translates", [True, False])
def test_a_run_adds_the_papers_figures(tmp_path, astronaut_jpeg, translates):
    paths = [f"{label}/{person}/1.jpg" for label in ("live", "spoof") for person in "abcd"]
    data, trained, out = tmp_path / "data", tmp_path / "run", tmp_path / "report.html"
    lay_out(tmp_path / "desk", dict.fromkeys(paths, astronaut_jpeg))
    run(import_command, tmp_path / "desk", "--out", data)
    run(prepare_command, "--data", data)
    steps = f"--set=frame.disentangle.steps={int(translates)}"
    recipe = ["--preset=smoke", "--set=frame.pretrain_lbp=true", steps]
    run(train_command, "--data", data, "--out", trained, *recipe)

    run(report_command, "--data", data, "--split", "train", "--run", trained, "--out", out)

    page = Page(out)
    assert "t-SNE of the features: Liveness features" in page.images
    assert ("t-SNE of the features: Content features" in page.images) == translates
    assert ("cannot translate" in page.text) != translates
    rows = [image for name, image in page.images.items() if name.startswith(("Transl", "Delta"))]
    assert [Image.open(io.BytesIO(row)).size for row in rows] == 6 * translates * [(224, 112)]
