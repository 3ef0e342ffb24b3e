import json
from pathlib import Path

import pytest
from tests.training.data.recordings import lay_out

from livegate_training.data.terms import provenance, research_only
from livegate_training.errors import DataError


def of_split(found, split):
    return {Path(path).stem: one.attack for path, one in found.items() if one.split == split}


@pytest.fixture
def oulu(root):
    users = {"Train": "01", "Dev": "21", "Test": "36"}
    for part, user in users.items():
        names = [f"{part}_files/1_1_{user}_{kind}" for kind in range(1, 6)]
        lay_out(root, {f"{name}.avi": None for name in names} | {f"{names[0]}.txt": "0,1,1,2,2"})
        lists = {
            f"Protocols/Protocol_2/{part}.txt": f"+1,1_1_{user}_1\r\n-2,1_1_{user}_4\r\n\r\n",
            f"Protocols/Protocol_3/{part}_2.txt": f"-1,1_1_{user}_3\n+1,2_1_{user}_1\n",
        }
        lay_out(root, lists)


def test_oulu_npu_is_read_whole_and_is_for_research_only(oulu, imported):
    found = imported()
    kinds = [None, "print", "print", "screen", "screen"]
    assert of_split(found, "dev") == {f"1_1_21_{n}": kind for n, kind in enumerate(kinds, 1)}
    assert {one.group for one in found.values()} == {"oulu-npu-1", "oulu-npu-21", "oulu-npu-36"}
    assert research_only(provenance(found.values())) and "Skipped" not in imported.output


def test_oulu_npu_protocols_follow_their_lists(oulu, root, imported):
    assert of_split(imported("--protocol", 2), "test") == {"1_1_36_1": None, "1_1_36_4": "screen"}
    fold = imported("--protocol", 3.2, out=root.parent / "fold")
    assert of_split(fold, "train") == {"1_1_01_3": "print"}
    assert "2_1_01_1.avi: there is no such file" in imported.output


@pytest.mark.parametrize(("protocol", "message"), [(1, "Protocol_1/Train.txt"), (3, "3.1, 3.2")])
def test_a_protocol_that_is_not_there_is_named(oulu, imported, protocol, message):
    with pytest.raises(DataError, match=message):
        imported("--protocol", protocol)


@pytest.mark.parametrize(
    ("protocol", "train", "test"),
    [
        ("1", {"1-1", "2-1", "3-1", "3-2"}, {"1-1", "2-1", "3-1", "3-2"}),
        ("2.2", {"1-1", "3-1"}, {"1-1", "3-2"}),
        ("3.1", {"1-1", "2-1"}, {"1-1", "3-1", "3-2"}),
        ("3.2", {"1-1", "3-1", "3-2"}, {"1-1", "2-1"}),
    ],
)
def test_siw_protocols_hold_out_a_medium_or_an_attack(root, imported, protocol, train, test):
    for part, person in (("Train", "003"), ("Train", "004"), ("Test", "001")):
        for kind in ("1-1", "2-1", "3-1", "3-2"):
            label = "live" if kind == "1-1" else "spoof"
            lay_out(root, [f"SiW_release/{part}/{label}/{person}/{person}-1-{kind}-1.mov"])
    found = imported("--protocol", protocol)
    for split, kinds in {"train": train, "dev": train, "test": test}.items():
        assert {name[6:9] for name in of_split(found, split)} == kinds
    for path, one in found.items():
        assert f"/{one.label}/" in path
        assert one.first_frames == (60 if protocol == "1" and "Train" in path else None)


@pytest.mark.parametrize(
    ("protocol", "expected"),
    [
        ("high", {"HR_1": None, "HR_2": "print", "HR_3": "cutout", "HR_4": "screen"}),
        ("low", {"2": None, "4": "print", "6": "cutout", "8": "screen"}),
        (
            "cut",
            {"1": None, "2": None, "HR_1": None, "5": "cutout", "6": "cutout", "HR_3": "cutout"},
        ),
    ],
)
def test_casia_fasd_numbers_its_people_again_in_each_release(root, imported, protocol, expected):
    names = [*range(1, 9), *(f"HR_{n}" for n in range(1, 5))]
    people = ["train_release/1", "train_release/2", "test_release/1"]
    lay_out(root, [f"{person}/{name}.avi" for person in people for name in names])
    found = imported("--protocol", protocol)
    assert [of_split(found, split) for split in ("train", "dev", "test")] == 3 * [expected]


@pytest.mark.parametrize(
    ("protocol", "attacks"),
    [
        ("grandtest", ["print", "screen", "screen"]),
        ("photo", ["print", "screen"]),
        ("highdef", ["screen"]),
        ("video", ["screen"]),
    ],
)
def test_replay_attack_leaves_out_enrolment(root, imported, protocol, attacks):
    for part, client in (("train", "client001"), ("devel", "client003"), ("test", "client009")):
        names = [
            f"{part}/real/{client}_session01_webcam_authenticate_adverse_1",
            f"{part}/attack/fixed/attack_print_{client}_session01_highdef_photo_adverse",
            f"{part}/attack/hand/attack_mobile_{client}_session01_mobile_video_controlled",
            f"{part}/attack/hand/attack_highdef_{client}_session01_highdef_photo_adverse",
            f"enroll/{part}/{client}_session01_webcam_enroll_adverse_1",
        ]
        lay_out(root, [f"{name}.mov" for name in names])
    dev = [one for one in imported("--protocol", protocol).values() if one.split == "dev"]
    assert sorted(one.attack or "" for one in dev) == ["", *attacks]
    assert {one.group for one in dev} == {"replay-attack-3"}


def celeba_labels(part, person):
    kinds = {"live/0": 0, "spoof/3": 3, "spoof/4": 4, "spoof/9": 9, "spoof/10": 10}
    return {
        f"Data/{part}/{person}/{name}.jpg": [*40 * [0], kind, 0, 0, int(kind > 0)]
        for name, kind in kinds.items()
    }


@pytest.mark.parametrize(
    ("protocol", "folder"),
    [("intra", "intra_test"), ("2.low", "protocol2/test_on_low_quality_device")],
)
def test_celeba_spoof_takes_its_attacks_from_the_label_files(root, imported, protocol, folder):
    parts = {"train": celeba_labels("train", 1) | celeba_labels("train", 2)}
    for part, labels in (parts | {"test": celeba_labels("test", 3)}).items():
        lists = {f"metas/{folder}/{part}_label.json": json.dumps(labels)}
        lay_out(root / "CelebA_Spoof", dict.fromkeys(labels) | lists)
    found = imported("--protocol", protocol)
    expected = {"0": None, "3": "print", "4": "cutout", "9": "screen", "10": "mask"}
    assert [of_split(found, split) for split in ("train", "dev", "test")] == 3 * [expected]


def test_ones_own_folders_are_not_taken_for_celeba_spoof(root, imported):
    lay_out(root, [*celeba_labels("train", 1), *celeba_labels("train", 2)])
    assert not research_only(provenance(imported("--person-folder", 2).values()))
