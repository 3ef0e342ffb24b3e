import cv2
import numpy as np
import pytest
from skimage import data

from livegate.vision.geometry import Rect, resize

# The astronaut's face and the middle of her eyes.
FACE = Rect(178, 62, 92, 116)
EYES = [(204, 101), (247, 104)]


def test_the_face_and_its_eyes_are_where_they_are_seen(liveness, astronaut):
    [face] = liveness.detector.find(astronaut)
    assert face.box.iou(FACE) > 0.6
    assert np.abs(face.landmarks[:2] - EYES).max() < 0.08 * FACE.side


def test_a_face_that_fills_the_picture_is_found(liveness, astronaut):
    [face] = liveness.detector.find(np.ascontiguousarray(astronaut[72:172, 174:274]))
    assert face.box.side > 80


@pytest.mark.parametrize("shape", [(480, 640), (1280, 720)])
def test_a_face_a_tenth_of_the_width_is_found(liveness, astronaut, shape):
    factor = shape[1] / 10 / FACE.width
    small = resize(astronaut[:256, 100:356], round(256 * factor), round(256 * factor))
    picture = np.full((*shape, 3), 150, np.uint8)
    picture[100 : 100 + len(small), 200 : 200 + len(small)] = small
    [face] = liveness.detector.find(picture)
    assert face.box.iou(FACE.moved(-100, 0).scaled(factor).moved(200, 100)) > 0.5


@pytest.mark.parametrize("change", ["left", "right", "dim", "masked"])
def test_a_tilted_dim_or_masked_face_is_found(liveness, astronaut, change):
    def turned(degrees):
        return cv2.warpAffine(
            astronaut, cv2.getRotationMatrix2D(FACE.centre, degrees, 1), (512, 512)
        )

    picture = {
        "left": turned(35),
        "right": turned(-35),
        "dim": astronaut // 6,
        "masked": cv2.ellipse(
            astronaut.copy(), (223, 146), (42, 30), 0, 0, 360, (150, 190, 220), -1
        ),
    }[change]
    assert liveness.detector.find(picture)[0].box.iou(FACE) > 0.5


@pytest.mark.parametrize("name", ["coffee", "rocket", "colorwheel"])
def test_things_are_not_faces(liveness, name):
    assert liveness.detector.find(getattr(data, name)()) == []
