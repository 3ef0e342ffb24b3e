import json
import shutil

import pytest

from livegate import BundleError, Liveness
from livegate.inference.bundle import Bundle


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(Bundle.open().folder, tmp_path / "bundle")


def edit(folder, **fields):
    path = folder / "bundle.json"
    path.write_text(json.dumps(json.loads(path.read_text(encoding="utf-8")) | fields))


def test_the_embedded_bundle_is_under_40_mb_and_says_it_is_for_research():
    bundle = Bundle.open()
    assert sum(file.stat().st_size for file in bundle.folder.iterdir()) < 40e6
    assert set(bundle.spec.models) == {"detector", "frame", "temporal"}
    for model in bundle.spec.models.values():
        assert any("research only" in terms for terms in model.provenance.terms)


@pytest.mark.parametrize("name", ["detector.onnx", "frame.weights", "bundle.json"])
@pytest.mark.parametrize("harm", ["cut", "removed"])
def test_a_damaged_bundle_names_the_file(copy, name, harm):
    if harm == "cut":
        (copy / name).write_bytes((copy / name).read_bytes()[:-20])
    else:
        (copy / name).unlink()
    with pytest.raises(BundleError, match=name):
        Liveness(copy)


def test_a_newer_bundle_asks_for_an_upgrade(copy):
    edit(copy, format_version=2, frame="a new shape")
    with pytest.raises(BundleError, match=r"bundle\.json has format version 2.*upgrade"):
        Bundle.open(copy)


def test_a_graph_must_be_one_of_the_hashed_files(copy):
    detector = Bundle.open(copy).spec.detector.model_dump(mode="json")
    edit(copy, detector=detector | {"graph": {"file": "other.onnx"}})
    with pytest.raises(BundleError, match=r"other\.onnx"):
        Bundle.open(copy)


def test_a_higher_level_may_not_have_a_lower_threshold(copy):
    edit(copy, thresholds={"low": 0.2, "standard": 0.5, "high": 0.4})
    with pytest.raises(BundleError, match="thresholds"):
        Bundle.open(copy)


def test_a_manifest_saved_on_windows_opens_the_same(copy):
    path = copy / "bundle.json"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert Bundle.open(copy).spec == Bundle.open().spec


def test_a_bundle_with_no_temporal_model_still_judges_a_clip(copy, live_clip):
    edit(copy, temporal=None)
    result = Liveness(copy).check(live_clip)
    assert (result.verdict, result.signals.temporal) == ("live", None)
