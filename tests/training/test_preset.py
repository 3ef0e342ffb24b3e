import pytest

from livegate_training.errors import DataError
from livegate_training.preset import Preset

OWN = 'base = "smoke"\n\n[frame.pretrain]\nsteps = 7\n'


@pytest.mark.parametrize("saved", [OWN.encode(), OWN.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_file_changes_its_base_and_a_setting_changes_the_file(tmp_path, saved):
    (tmp_path / "own.toml").write_bytes(saved)
    preset = Preset.load(str(tmp_path / "own.toml"), ["frame.pretrain.batch=6"])
    assert (preset.frame.pretrain.steps, preset.frame.pretrain.batch) == (7, 6)
    assert preset.eulernet == Preset.load("smoke").eulernet


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (OWN.encode("utf-16"), "UTF-8"),
        (OWN.replace("steps", "stpes").encode(), "frame.pretrain.stpes"),
        (OWN.replace("7", "7,5").encode(), "line 4"),
        (OWN.replace("7", "-1").encode(), "frame.pretrain.steps"),
        (OWN.replace("smoke", "own.toml").encode(), "its own base"),
        (OWN.replace("smoke", "smoky").encode(), "no preset smoky.*compact"),
    ],
)
def test_a_bad_preset_names_the_cause(tmp_path, saved, cause):
    (tmp_path / "own.toml").write_bytes(saved)
    with pytest.raises(DataError, match=cause):
        Preset.load(str(tmp_path / "own.toml"))
