import json

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from skimage import data
from tests.samples import photo

from livegate import BadRequest, Liveness
from livegate.vision.geometry import resize


def codes(result):
    return [reason.code for reason in result.reasons]


@pytest.fixture(scope="module")
def portrait(astronaut):
    return np.ascontiguousarray(astronaut[:280, 90:370])


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("live-7mp.jpg", "live"),
        ("live-rotated.mov", "live"),
        ("spoof-rotated.mov", "spoof"),
        ("no-face.mp4", "retry"),
    ],
)
def test_the_originals_get_the_answers_in_their_names(liveness, corpus, name, verdict):
    result = liveness.check(corpus / "originals" / name)
    assert result.verdict == verdict
    assert (codes(result) == ["no_face"]) == (name == "no-face.mp4")


def test_a_photograph_of_a_person_is_live_and_the_same_on_a_phone_is_not(liveness, portrait):
    assert liveness.check(portrait).verdict == "live"
    room = resize(data.coffee(), 640, 480)
    room[40:440, 170:470] = 12
    room[60:420, 186:454] = resize(cv2.convertScaleAbs(portrait[:, 36:244], alpha=1.3), 268, 360)
    assert liveness.check(room).verdict == "spoof"


def test_no_face_is_a_retry_with_no_score(liveness):
    result = liveness.check(data.coffee(), explain=True, best_frame=True)
    assert (result.verdict, codes(result), result.face_count) == ("retry", ["no_face"], 0)
    assert (result.score, result.face, result.maps, result.best_frame) == (None,) * 4


def test_a_sideways_portrait_is_judged_upright(liveness, astronaut):
    upright = np.ascontiguousarray(astronaut[:, 60:400])
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = liveness.check(photo(np.rot90(upright).copy(), "PNG", exif=exif))
    expected = liveness.check(upright)
    assert (stored.score, stored.face, stored.media) == (
        expected.score,
        expected.face,
        expected.media,
    )


def test_a_large_jpeg_reports_the_face_in_its_own_pixels(liveness, portrait):
    small, large = liveness.check(portrait), liveness.check(photo(resize(portrait, 2800, 2800)))
    assert large.verdict == small.verdict
    assert np.abs(np.array(large.face.landmarks) / 10 - small.face.landmarks).max() < 4


def test_a_second_face_of_like_size_is_never_live(liveness, portrait):
    result = liveness.check(np.hstack([portrait, portrait[:, ::-1]]))
    assert result.verdict != "live"
    assert (codes(result), result.face_count) == (["multiple_faces"], 2)


def test_a_small_bystander_is_counted_and_kept_out_of_the_best_frame(liveness, portrait):
    picture = resize(portrait, 560, 560)
    picture[70:190, 390:490] = resize(portrait[40:200, 70:200], 100, 120)
    result = liveness.check(picture, best_frame=True)
    assert (codes(result), result.face_count) == ([], 2)
    assert liveness.check(result.best_frame).face_count == 1


@pytest.mark.parametrize(
    ("reason", "spoil"),
    [
        ("face_too_small", lambda picture: resize(picture, 100, 100)),
        ("too_dark", lambda picture: picture // 9),
        ("too_bright", lambda picture: cv2.convertScaleAbs(picture, alpha=1.8)),
        ("blurry", lambda picture: cv2.GaussianBlur(picture, (0, 0), 3)),
        ("no_color", lambda picture: np.repeat(picture[..., 1:2], 3, 2)),
        ("face_cut_off", lambda picture: np.ascontiguousarray(picture[:138])),
    ],
)
def test_a_poor_capture_says_why_and_is_not_live(liveness, portrait, reason, spoil):
    result = liveness.check(spoil(portrait))
    assert reason in codes(result)
    assert result.verdict != "live"


def test_a_clear_attack_is_spoof_even_when_the_face_is_too_small(liveness, corpus):
    stills = map(json.loads, (corpus / "stills.jsonl").read_text().splitlines())
    still = next(s for s in stills if s["source"] == "webcam16" and s["label"] == "spoof")
    picture = cv2.imread(str(corpus / still["path"]), cv2.IMREAD_COLOR_RGB)
    factor = 44 / np.sqrt(np.prod(still["faces"][0]["box"][2:]))
    result = liveness.check(resize(picture, *(round(factor * n) for n in picture.shape[1::-1])))
    assert (result.verdict, codes(result)) == ("spoof", ["face_too_small"])


def test_a_caller_can_raise_the_level_but_not_lower_it(liveness, portrait):
    thresholds = liveness.bundle.spec.thresholds
    assert liveness.check(portrait, security="high").threshold == thresholds.high > 0.5
    assert liveness.check(portrait, security="low").threshold == thresholds.standard == 0.5
    with pytest.raises(BadRequest, match="security"):
        liveness.check(portrait, security="off")


def test_a_lone_photo_is_not_enough_where_motion_is_required(portrait):
    result = Liveness(require_motion=True).check(portrait)
    assert (result.verdict, codes(result)) == ("retry", ["not_enough_frames"])


def test_the_score_comes_from_the_two_maps_norms(liveness, portrait):
    result, spec = liveness.check(portrait, explain=True), liveness.bundle.spec.frame
    fused = (result.signals.lbp + result.signals.depth) / 2
    log_odds = spec.calibration.slope * (fused - spec.calibration.centre)
    assert result.score == pytest.approx(1 / (1 + np.exp(-log_odds)), abs=1e-3)
    depth = cv2.imdecode(np.frombuffer(result.maps.depth, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert depth[6:10, 6:10].mean() > 2 * depth[:, 0].mean()


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 250), st.integers(0, 170), st.integers(1, 260), st.integers(1, 260))
def test_any_cut_of_a_picture_gets_a_consistent_answer(liveness, astronaut, x, y, width, height):
    result = liveness.check(astronaut[y : y + height, x : x + width], best_frame=True)
    assert (result.score is None) == (result.face is None) == (codes(result) == ["no_face"])
    passes = not result.reasons and result.score >= result.threshold
    assert (result.verdict == "live") == passes
    assert result.verdict != "retry" or result.reasons
