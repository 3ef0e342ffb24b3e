"""What each release wrote still opens whole. Never make a release's folder again: add one.

A folder holds a data set made from NASA's public-domain portrait of Eileen Collins, a `smoke` run
on it, that run's bundle, and the bundle's result on the first photo.
"""

import json
import shutil
from pathlib import Path

import pytest

from livegate import Liveness
from livegate.inference.bundle import Bundle
from livegate_training.checkpoint import Checkpoint
from livegate_training.data.manifest import CLIPS, STILLS, Manifest
from livegate_training.export import export
from livegate_training.train import Training

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
PHOTO = "data/recordings/live/ann/1.jpg"


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def assert_gives_the_stored_result(bundle, stored):
    [expected] = lines(stored / "result.json")
    result = Liveness(bundle, device="cpu").check(stored / PHOTO)
    assert result.score == pytest.approx(expected["score"], abs=0.01)
    assert dict(result.signals) == pytest.approx(expected["signals"], abs=0.01)


def test_a_bundle_keeps_every_field_and_its_result(stored):
    written = json.loads((stored / "bundle/bundle.json").read_text())
    spec = Bundle.open(stored / "bundle").spec
    assert spec.model_dump(mode="json", exclude_unset=True) == written
    assert_gives_the_stored_result(stored / "bundle", stored)


def test_a_manifest_loses_nothing_when_it_is_saved_again(stored):
    manifest, files = Manifest.open(stored / "data"), [stored / "data" / n for n in (STILLS, CLIPS)]
    written = list(map(lines, files))
    assert all(manifest.file(recording).is_file() for recording in manifest.recordings)
    assert manifest.depth_maps().any()
    manifest.save()
    assert list(map(lines, files)) == written


def test_a_run_resumes_and_exports_to_the_same_model(stored):
    run, manifest = stored / "run", Manifest.open(stored / "data")
    for method in ("frame", "eulernet"):
        preset = Checkpoint.open(run, method).recipe.preset
        Training(preset, manifest, run, resume=True).train(method)
    export(run, stored / "again", manifest.folder, "again", "1")
    assert_gives_the_stored_result(stored / "again", stored)
