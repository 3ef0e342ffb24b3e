"""What video saves over a photo for each frame, and that the savings hide nothing."""

import json
import shutil
from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.samples import clip

from livegate import Liveness, MediaLimits
from livegate.inference.bundle import Bundle
from livegate.inference.frame import FrameModel
from livegate.inference.observer import Observer
from livegate.inference.runtime import Runtime
from livegate.liveness.sampling import sampled
from livegate.media import open_media
from livegate.vision.geometry import Rect
from livegate.vision.tracking import shift_of

FACE = Rect(179, 57, 91, 120)


class Calls(Observer):
    def __init__(self):
        self.count = Counter()

    def batch(self, model, size):
        self.count[model] += 1


@pytest.fixture
def calls():
    return Calls()


@pytest.fixture
def session(calls):
    return Liveness(device="cpu", observer=calls).session(recorded=True)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(right=st.integers(-12, 12), down=st.integers(-12, 12))
def test_a_face_is_followed_to_where_it_went(astronaut, right, down):
    now = astronaut.copy()
    now[17:217, 130:320] = np.roll(astronaut, (down, right), (0, 1))[17:217, 130:320]
    assert shift_of(FACE, astronaut, now) == pytest.approx((right, down), abs=FACE.side / 32)


def test_another_face_or_scene_is_not_followed(astronaut):
    other_face, other_scene = astronaut.copy(), 255 - astronaut
    other_face[57:177, 179:270] = astronaut[177:57:-1, 179:270]
    other_scene[17:217, 130:320] = astronaut[17:217, 130:320]
    assert shift_of(FACE, astronaut, other_face) is None
    assert shift_of(FACE, astronaut, other_scene) is None


def test_a_calm_face_is_detected_on_few_frames_and_shown_on_all(
    session, calls, liveness, astronaut
):
    detections = 0
    for step in range(20):
        picture, before = np.roll(astronaut, step, 1), calls.count["detector"]
        shown = session.push(picture, 100 * step).face.box
        detections += calls.count["detector"] > before
        assert shown.x == pytest.approx(liveness.detector.find(picture)[0].box.x, abs=6)
    assert detections == 7  # The first three, then one for each reading.


def test_a_second_face_is_seen_by_the_next_reading_and_on_every_frame_after(session, astronaut):
    two = astronaut.copy()
    two[300:440, 330:440] = astronaut[47:187, 170:280]
    updates = [session.push(astronaut if step < 5 else two, 100 * step) for step in range(12)]
    for update in updates[8:]:
        assert [reason.code for reason in update.reasons] == ["multiple_faces"]


def test_crops_that_stand_are_all_replaced_within_three_readings(calls, astronaut):
    bundle = Bundle.open()
    spec = bundle.spec.frame.model_copy(update={"settled": None})
    model = FrameModel(Runtime("cpu", 1, calls), bundle.folder, spec)
    hazy = cv2.convertScaleAbs(astronaut, alpha=0.6, beta=90)

    def whole(picture):
        score = model.refine(picture, FACE, {})
        while not score.final:
            score = model.refine(picture, FACE, score.looks)
        return score

    scores = [whole(astronaut)]
    for _ in spec.crops:
        scores.append(model.refine(hazy, FACE, scores[-1].all_but_oldest))
    assert calls.count["frame"] == 2 * len(spec.crops)
    assert all(score.final for score in scores)
    assert len({score.log_odds for score in scores}) == len(scores)
    assert scores[-1].log_odds == pytest.approx(whole(hazy).log_odds)


@pytest.fixture
def never_settled(calls, tmp_path):
    """The embedded bundle, but every reading takes all three crops and none is live."""
    folder = shutil.copytree(Bundle.open().folder, tmp_path / "bundle")
    spec = Bundle.open(folder).spec.model_dump()
    spec["frame"] |= {"settled": None, "calibration": {"slope": 0.2, "centre": 2}}
    (folder / "bundle.json").write_text(json.dumps(spec))
    return Liveness(folder, device="cpu", observer=calls)


def test_a_live_stream_scores_one_crop_a_frame_for_the_same_score(never_settled, calls, astronaut):
    live, recorded = never_settled.session(), never_settled.session(recorded=True)
    crops = []
    for step in range(10):
        picture, before = np.roll(astronaut, 3 * step, 1), calls.count["frame"]
        live.push(picture, 100 * step)
        crops.append(calls.count["frame"] - before)
        recorded.push(picture, 100 * step)
    assert crops == [1, 1, 1, 0, 1, 1, 1, 0, 1, 1]
    assert live.result().signals == recorded.result().signals


def test_an_attack_counts_though_it_is_gone_before_its_reading_ends(never_settled, astronaut):
    session = never_settled.session()
    session.push(astronaut, 0)
    assert session.push(np.zeros_like(astronaut), 300).done
    assert session.result().verdict == "spoof"


@settings(max_examples=100, derandomize=True)
@given(gaps=st.lists(st.floats(0.1, 400), max_size=60), data=st.data())
def test_leaving_out_unwanted_frames_does_not_change_which_are_wanted(gaps, data):
    times = np.cumsum([0, *gaps]).tolist()
    wanted = sampled(times)
    assert sampled(t for t in times if t in wanted or data.draw(st.booleans())) == wanted


@pytest.mark.parametrize(("codec", "fewer"), [("libx264", True), ("libx265", False)])
def test_a_clip_gives_the_wanted_frames_unchanged(astronaut, codec, fewer):
    pictures = [astronaut[:96, step : step + 96] for step in range(60)]
    opened = open_media(clip(pictures, codec=codec, times_ms=range(0, 1020, 17)), MediaLimits())
    whole, thinned = (
        {time_ms: picture.rgb().copy() for time_ms, picture in opened.frames(choose)}
        for choose in (None, sampled)
    )
    assert len(whole) == 60
    assert (len(thinned) < 45) == fewer
    assert sampled(thinned) == sampled(whole)
    assert all(np.array_equal(pixels, whole[time_ms]) for time_ms, pixels in thinned.items())
