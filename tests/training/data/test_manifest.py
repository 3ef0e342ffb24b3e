import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livegate_training.data.manifest import Clip, Manifest, Still
from livegate_training.data.terms import provenance, research_only
from livegate_training.errors import DataError
from livegate_training.files import replacing

ANN = {"path": "live/a.jpg", "source": "desk", "group": "ann", "split": "train", "label": "live"}
BOB = ANN | {"path": "live/b.jpg", "group": "bob", "split": "dev"}
FACE = {"box": [0, 0, 10, 10], "landmarks": 5 * [[1, 1]]}


def write(folder, *lines):
    text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    (folder / "stills.jsonl").write_text(text)
    return folder


def test_the_corpus_opens_as_it_is_and_is_for_research_only(corpus):
    manifest = Manifest.open(corpus)
    assert sum(still.split == "dev" and still.label == "live" for still in manifest.stills) == 348
    assert sum(clip.split == "train" for clip in manifest.clips) == 72 + 45
    assert manifest.depth_maps().shape[1:] == (32, 32)
    inherited = provenance(manifest.recordings)
    assert research_only(inherited)
    assert all(terms.startswith(("research only", "CC BY")) for terms in inherited.terms)


def test_stated_terms_win_over_a_sources_name():
    own = provenance(
        [Still(**ANN | {"source": "webcam01", "terms": "staff consent"}), Still(**BOB)]
    )
    assert own.terms == ("staff consent", "the data owner's terms")
    assert own.sources == ("desk", "webcam01")
    assert not research_only(own)


def test_a_manifest_from_a_windows_editor_reads_like_a_clean_one(tmp_path):
    clean = Manifest.open(write(tmp_path, ANN, BOB))
    lines = [json.dumps(ANN | {"path": "live\\a.jpg"}), " ", "\ufeff" + json.dumps(BOB), "", ""]
    (tmp_path / "stills.jsonl").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert Manifest.open(tmp_path) == clean


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (BOB | {"label": "Real"}, "stills.jsonl, line 3: label: .*'live' or 'spoof', not 'Real'"),
        ({"path": "b.jpg"}, "line 3: source: Field required"),
        (BOB | {"faces": [FACE | {"box": [0, 0, 0, 5]}]}, "line 3: faces.0.box.2: .*than 0"),
        (BOB | {"faces": [FACE | {"landmarks": [[1, 1]]}]}, "line 3: faces.0.landmarks: .*5"),
        (BOB | {"peers": {"p": float("nan")}}, "line 3: peers.p"),
        ('{"path": "live\\a.jpg"}', "line 3: Invalid JSON.*write paths with /"),
        ("[1]", "line 3: the whole"),
        (BOB | {"group": "Ann "}, r"'Ann ' is in both train \(live/a.jpg\) and dev \(live/b.jpg\)"),
        (BOB | {"path": "live/a.jpg"}, "live/a.jpg is listed twice"),
    ],
)
def test_an_error_names_the_place_and_the_cause(tmp_path, line, message):
    with pytest.raises(DataError, match=message):
        Manifest.open(write(tmp_path, ANN, "", line))


def test_a_person_may_not_be_in_two_splits_across_stills_and_clips(tmp_path):
    with pytest.raises(DataError, match="in both"):
        Manifest(tmp_path, (Still(**ANN),), (Clip(**BOB | {"group": "ann", "source": "door"}),))


def test_what_cannot_be_opened_says_why(tmp_path):
    with pytest.raises(DataError, match="livegate import"):
        Manifest.open(tmp_path / "absent")
    (tmp_path / "stills.jsonl").write_text(json.dumps(ANN), "utf-16")
    with pytest.raises(DataError, match="not UTF-8"):
        Manifest.open(tmp_path)
    (tmp_path / "manifest.json").write_text('{"format_version": 2, "new": true}')
    with pytest.raises(DataError, match=r"version 2.*upgrade livegate"):
        Manifest.open(tmp_path)


@pytest.mark.parametrize(
    ("maps", "message"),
    [
        (None, "cannot read"),
        (np.zeros((2, 32, 32)), "float64"),
        (np.zeros((1, 32, 32), np.uint8), "has 1 maps.*row 1"),
    ],
)
def test_depth_maps_that_do_not_fit_are_refused(tmp_path, maps, message):
    Manifest(tmp_path, (Still(**ANN, depth=1),), ()).save(maps)
    with pytest.raises(DataError, match=message):
        Manifest.open(tmp_path).depth_maps()


@settings(derandomize=True, max_examples=20, deadline=None)
@given(name=st.text(min_size=1) | st.just("a\u2028b\x85"), note=st.text())
def test_saving_keeps_any_text_and_unknown_fields(tmp_path_factory, name, note):
    folder = tmp_path_factory.mktemp("manifest")
    line = ANN | {"group": name, "note": note, "faces": [FACE | {"mask": True}]}
    Manifest(folder, (Still(**line),), ()).save()
    Manifest.open(folder).save()
    assert json.loads((folder / "stills.jsonl").read_bytes()) == line


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "stills.jsonl"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [one.read_text() for one in tmp_path.iterdir()] == ["old"]
