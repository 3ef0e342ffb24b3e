"""The product as a user installs it: outside the checkout, with no extras."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# Python loads this at start-up; any use of a socket then fails the command.
OFFLINE = """
import sys

def refuse(event, arguments):
    if event.startswith("socket."):
        raise SystemExit(f"the network was used: {event}")

sys.addaudithook(refuse)
"""


def run(*command, cwd, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.run(
        command, cwd=cwd, env=inherited | variables, capture_output=True, text=True, timeout=900
    )


def succeed(*command, cwd, **variables):
    done = run(*command, cwd=cwd, **variables)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A new environment, which both ways share so that the dependencies are installed once."""
    folder = tmp_path_factory.mktemp("install")
    succeed(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    (folder / "offline").mkdir()
    (folder / "offline/sitecustomize.py").write_text(OFFLINE)
    yield folder
    shutil.rmtree(folder)


def wheel(home):
    succeed(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", "dist", ROOT, cwd=home)
    return next((home / "dist").glob("livegate-*.whl"))


def git_url(home):
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_judges_a_photo_offline_and_without_torch(package, home, corpus):
    python, livegate = home / "venv/bin/python", home / "venv/bin/livegate"
    pip = [sys.executable, "-m", "pip", "--python", python]
    succeed(*pip, "uninstall", "--yes", "livegate", cwd=home)
    succeed(*pip, "install", "--no-compile", package(home), cwd=home)

    selfie = (corpus / "originals/live-7mp.jpg").resolve()
    answer = succeed(
        livegate, "check", "--json", selfie, cwd=home, PYTHONPATH=str(home / "offline")
    )
    assert json.loads(answer)["verdict"] == "live"
    assert "No module named 'torch'" in run(python, "-c", "import torch", cwd=home).stderr

    # What `check` does not load must be there too.
    succeed(python, "-c", "import livegate.server, livegate.media.video, pillow_heif", cwd=home)
    [installed] = home.glob("venv/lib/*/site-packages/livegate")
    assert (installed / "web/index.html").exists()
    assert (installed / "web/static/app.js").exists()

    training = run(livegate, "train", "--help", cwd=home)
    assert (training.returncode, "training extra" in training.stderr) == (2, True)
