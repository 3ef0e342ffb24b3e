import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livegate.vision.detection import faces_in, letterbox
from livegate.vision.geometry import Rect, crop, crop_window, resize, square_around

lengths = st.integers(1, 300)
boxes = st.builds(Rect, *2 * [st.floats(-200, 500)], *2 * [st.floats(0.5, 600)])


@settings(derandomize=True, deadline=None)
@given(boxes, st.floats(0.5, 6), lengths, lengths)
def test_a_crop_stays_inside_the_picture_and_is_never_padded(face, scale, width, height):
    square = square_around(face, scale, width, height)
    assert 0 <= square.x <= width - square.width
    assert 0 <= square.y <= height - square.height
    assert (crop(np.full((height, width, 3), 77, np.uint8), square, 16) == 77).all()


def test_a_square_is_centred_on_the_face_at_the_root_of_its_area():
    assert square_around(Rect(100, 100, 40, 90), 2, 640, 480) == Rect(60, 85, 120, 120)


def test_iou_of_half_overlapping_boxes_is_a_third():
    assert Rect(0, 0, 2, 2).iou(Rect(1, 0, 2, 2)) == pytest.approx(1 / 3)


def test_shrinking_a_fine_grid_gives_grey_rather_than_stripes():
    grid = np.zeros((400, 400, 3), np.uint8)
    grid[:, ::2] = 254
    assert (resize(grid, 37, 37) == 127).all()


def test_a_window_shows_one_place_in_frames_of_different_sizes():
    large = np.zeros((200, 200, 3), np.uint8)
    large[80:120, 80:120] = 255
    window = crop_window([resize(large, 100, 100), large], Rect(80, 80, 40, 40), 2, 20)
    assert (window[0] == window[1]).all()
    assert (window[1, 5:15, 5:15] == 255).all()


@settings(derandomize=True, deadline=None)
@given(lengths, lengths)
def test_any_shape_of_picture_fits_the_detectors_square(width, height):
    square, factor = letterbox(np.full((height, width, 3), 9, np.uint8), 32)
    assert square.shape == (32, 32, 3)
    assert factor == 32 / max(width, height)


def test_cells_on_one_face_merge_and_the_largest_face_comes_first():
    def cell(confidence, side, x):
        return [confidence, side, side, *6 * [x, 50]]

    cells = [cell(0.9, 20, 19), cell(0.9, 20, 21), cell(0.6, 40, 100), cell(0.2, 20, 150)]
    faces = faces_in(np.array(cells, np.float32), 0.5)
    found = np.array([(face.box.side, face.box.centre[0]) for face in faces])
    assert found == pytest.approx(np.array([(40, 100), (20, 20)]))
