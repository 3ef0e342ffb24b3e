"""A small folder of recordings made from a public-domain portrait, imported and prepared."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from tests.samples import clip, photo

PEOPLE = ["ann", "bob", "cy", "dee"]


@pytest.fixture(scope="session")
def livegate():
    """Runs the real command, and gives what it printed."""

    def run(*arguments, status=0):
        command = [sys.executable, "-m", "livegate", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=900)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture(scope="session")
def own_data(tmp_path_factory, astronaut, livegate):
    root = tmp_path_factory.mktemp("own")
    for number, person in enumerate(PEOPLE):
        for label, gain, haze in ("Real", 1, 0), ("FAKE", 0.6, 90):
            picture = cv2.convertScaleAbs(astronaut, alpha=gain - number / 30, beta=haze)
            frames = [np.roll(picture, k + number, 1)[:256, 110:366] for k in range(8)]
            folder = root / "recordings" / label / person
            folder.mkdir(parents=True)
            (folder / "1.jpg").write_bytes(photo(frames[0]))
            (folder / "2.mp4").write_bytes(clip(frames, times_ms=range(0, 800, 100)))
    livegate("import", root / "recordings", "--out", root / "data", "--terms", "staff consent")
    livegate("prepare", "--data", root / "data", "--stills-per-clip", 2)
    return root / "data"
