import numpy as np
import pytest

from livegate.vision.geometry import Detection, Rect
from livegate_training.evaluation.detection import compare


def face(x, side, shift=(0, 0)):
    return Detection(Rect(x, 0, side, side), np.zeros((5, 2), np.float32) + shift, 1.0)


def test_the_landmark_error_is_a_share_of_the_side():
    sighting = compare([face(300, 200), face(0, 100, shift=(3, 4))], [face(0, 100)])
    assert (sighting.found, sighting.landmark_error) == (True, pytest.approx(0.05))


@pytest.mark.parametrize(("x", "found"), [(42, True), (43, False)])  # IoU is 0.4 at x = 42.86
def test_a_face_is_found_from_an_iou_of_four_tenths(x, found):
    assert compare([face(x, 100)], [face(0, 100)]).found is found


def test_a_second_face_counts_from_half_the_size_and_needs_its_own_box():
    first = face(0, 100)
    assert compare([first], [first, face(200, 49)]).second_found is None
    assert compare([first], [first, face(10, 100)]).second_found is False
    assert compare([first, face(200, 50)], [first, face(200, 50)]).second_found is True
