import os
from pathlib import Path

import cv2
import pytest
from skimage import data


@pytest.fixture(autouse=hasattr(os, "sched_getscheduler"))
def same_scheduling():
    """Every later server would inherit a real-time priority, and one that spins stops the run."""
    policy, priority = os.sched_getscheduler(0), os.sched_getparam(0)
    yield
    if os.sched_getscheduler(0) != policy:
        os.sched_setscheduler(0, policy, priority)
        pytest.fail("the test changed the process's scheduling policy")


@pytest.fixture(scope="session")
def corpus():
    folder = Path(os.environ.get("LIVEGATE_CORPUS", Path(__file__).parents[2] / "shared/corpus"))
    if not (folder / "stills.jsonl").exists():
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing(f"no corpus at {folder}: set LIVEGATE_CORPUS")
    return folder


@pytest.fixture(scope="session")
def liveness():
    from livegate import Liveness

    return Liveness(device="cpu")


@pytest.fixture(scope="session")
def astronaut():
    return data.astronaut()


@pytest.fixture(scope="session")
def astronaut_jpeg(astronaut):
    return cv2.imencode(".jpg", astronaut[..., ::-1])[1].tobytes()


@pytest.fixture(scope="session")
def live_clip(corpus):
    return min((corpus / "clips/webcam20").iterdir())


@pytest.fixture(scope="session")
def attack_clip(corpus):
    return min((corpus / "clips/webcam22").iterdir())
