import pytest
from tests.training.data.recordings import run

from livegate_training.commands.importing import import_command
from livegate_training.data.manifest import Manifest


@pytest.fixture
def root(tmp_path):
    return tmp_path / "desk"


@pytest.fixture
def imported(tmp_path, root):
    """Runs `livegate import`, and gives the recordings by their path under `root`."""

    def run_import(*options, source=root, out=tmp_path / "data"):
        run_import.output = run(import_command, source, "--out", out, *options).output
        manifest = Manifest.open(out)
        return {
            manifest.file(one).resolve().relative_to(root.resolve()).as_posix(): one
            for one in manifest.recordings
        }

    return run_import
