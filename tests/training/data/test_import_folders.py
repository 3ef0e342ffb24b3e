import os
import subprocess
import sys

import pytest
from tests.training.data.recordings import lay_out

from livegate_training.data.manifest import Clip, Still
from livegate_training.errors import DataError

PEOPLE = ["ann", "bob", "cy", "dee", "eve"]
BOTH = [f"{label}/{person}/1.jpg" for person in PEOPLE for label in ("live", "spoof")]


def splits(found):
    return {one.group: one.split for one in found.values()}


def test_people_are_split_three_one_one_under_the_owners_terms(root, imported):
    lay_out(root, BOTH)
    found = imported("--terms", "staff consent")
    assert sorted(splits(found).values()) == ["dev", "test", "train", "train", "train"]
    assert {(one.source, one.terms) for one in found.values()} == {("desk", "staff consent")}
    assert "Warning" not in imported.output


@pytest.mark.parametrize(
    ("path", "label", "attack"),
    [
        ("REAL/Zoë/1.JPG", "live", None),
        ("zoe\u0308/Bona Fide/1.jpg", "live", None),
        ("Fake/Print/zoë/1.jpg", "spoof", "print"),
        ("ZOË/attack/replay/1.mov", "spoof", "screen"),
    ],
)
def test_folders_are_read_in_any_case_and_order(root, imported, path, label, attack):
    lay_out(root, [path])
    one = imported("--split", "test")[path]
    assert (one.group, one.label, one.attack, one.split) == ("zoë", label, attack, "test")


def test_the_content_tells_a_clip_from_a_still(root, imported):
    lay_out(root, ["live/a.mp4", "live/b.jpg"])
    (root / "live/a.mp4").rename(root / "live/a.jpg")
    assert {path: type(one) for path, one in imported("--split", "dev").items()} == {
        "live/a.jpg": Clip,
        "live/b.jpg": Still,
    }


def test_unreadable_files_are_listed_as_plain_text_and_clutter_is_not(root, imported):
    bad = ["live/ann/[bold]x.jpg", "live/ann/\x1b[2J.jpg", "notes.txt"]
    clutter = ["live/.DS_Store", "live/ann/._1.jpg", "live/Thumbs.db", "__MACOSX/live/1.jpg"]
    lay_out(root, dict.fromkeys(bad + clutter, b"junk") | dict.fromkeys(BOTH))
    lay_out(root, ["live/ann/a\\b.jpg", os.fsdecode(b"live/ann/\xff.jpg")])
    (root / "live/ann/loop").symlink_to(root)
    assert set(imported()) == set(BOTH)
    assert imported.output.count("Skipped ") == 5
    assert "[bold]x.jpg" in imported.output and "\x1b" not in imported.output


def test_flat_folders_warn_that_the_person_is_unknown_until_a_pattern_names_them(root, imported):
    lay_out(root, [path.replace("/1", "_1") for path in BOTH])
    imported(out=root / "first")
    assert "the person in 10 of 10 files cannot be told" in imported.output
    assert set(splits(imported("--person-pattern", "/([a-z]+)_"))) == set(PEOPLE)
    assert "Warning" not in imported.output and "Skipped" not in imported.output


def test_two_folders_that_could_be_the_person_are_not_guessed(root, imported):
    lay_out(root, [f"monday/{path}" for path in BOTH])
    with pytest.raises(DataError, match=r"--person-folder \(1 for 'monday', 2 for 'ann'\)"):
        imported()
    assert set(splits(imported("--person-folder", 2))) == set(PEOPLE)


def test_given_splits_are_kept_and_dev_comes_out_of_train(root, imported):
    paths = [f"{'Test' if 'eve' in path else 'Train'}/{path}" for path in BOTH]
    lay_out(root, paths)
    found = splits(imported())
    assert found.pop("eve") == "test"
    assert sorted(found.values()) == ["dev", "train", "train", "train"]
    lay_out(root, [path.replace("1.jpg", "2.jpg") for path in paths])
    assert splits(imported("--append")) == found | {"eve": "test"}


def test_appending_moves_nobody_and_nothing_is_overwritten_without_it(root, imported):
    lay_out(root, BOTH)
    before = imported(out=root)
    lay_out(root, ["live/ANN/2.jpg", "live/fay/1.jpg"])
    with pytest.raises(DataError, match="--append"):
        imported(out=root)
    after = imported("--append", "--seed", 7, out=root)
    assert {path: after[path] for path in before} == before
    assert after["live/ANN/2.jpg"].split == before["live/ann/1.jpg"].split
    assert len(after) == 12 and "Skipped" not in imported.output


@pytest.mark.parametrize(
    ("paths", "options", "message"),
    [
        (["train/live/ann/1.jpg", "val/spoof/Ann/1.jpg"], [], "'ann' is in both"),
        (["live/ann/1.jpg", "spoof/ann/1.jpg", "live/bob/1.jpg"], [], "too few people"),
        (["live/fake/1.jpg"], [], "both live and spoof"),
        (["good/1.jpg"], [], "no files in folders named live and spoof"),
        ({"live/1.jpg": b""}, [], "no file of .* can be imported"),
        (BOTH, ["--protocol", "1"], "--protocol does not apply"),
        (BOTH, ["--person-pattern", "("], "not a regular expression"),
        (BOTH, ["--layout", "siw"], "not laid out as siw"),
        ([*BOTH, "../data/depth.npz"], [], "depth.npz is in the way"),
        ([], [], "no file or folder"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(root, imported, paths, options, message):
    root.parent.joinpath("data").mkdir()
    lay_out(root, paths)
    with pytest.raises(DataError, match=message):
        imported(*options)
    assert not list(root.parent.rglob("*.json*"))


def test_these_commands_need_no_torch():
    code = "import sys, livegate_training.cli; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
