import cv2
import numpy as np
import pytest
from skimage.feature import local_binary_pattern

from livegate.vision.geometry import Rect
from livegate_training.data.targets import depth_map, lbp_codes, soft_label
from livegate_training.methods.detector import cell_targets
from livegate_training.models.detector import cell_centres


def test_lbp_codes_are_scikit_images(astronaut):
    grey = cv2.cvtColor(astronaut[60:180, 170:280], cv2.COLOR_RGB2GRAY)
    # They differ only where an interpolated neighbour ties with the centre.
    assert (lbp_codes(grey) == local_binary_pattern(grey, 8, 1)).mean() > 0.995


def test_a_depth_map_covers_one_and_a_half_face_sides_of_the_crop():
    placed = depth_map(
        np.full((32, 32), 255, np.uint8), Rect(40, 40, 40, 40), Rect(30, 0, 120, 120), 8
    )
    expected = np.zeros((8, 8))
    expected[2:6, :4] = 1
    assert placed == pytest.approx(expected, abs=0.01)


def test_the_soft_label_is_one_on_the_face_and_fades_to_zero():
    landmarks = np.array([(42, 42), (58, 42), (50, 52), (44, 60), (56, 60)], np.float32)
    label = soft_label(landmarks, Rect(0, 0, 100, 100), 20)
    assert label[9, 9] == 1
    assert label[0].max() == label[:, 0].max() == 0
    assert ((label > 0.1) & (label < 0.9)).sum() > 10


def test_a_small_face_weighs_as_much_as_a_large_one_in_the_detectors_targets():
    faces = np.array([[(10, 10), *6 * [(12, 12)]], [(60, 60), *6 * [(92, 92)]]], np.float32)
    heat, weight, owner = cell_targets(faces, cell_centres(16, 16).numpy())
    assert heat.reshape(16, 16)[[1, 11], [1, 11]].tolist() == [1, 1]
    assert [weight[owner[:, 0, 0] == side].sum() for side in (10, 60)] == pytest.approx([1, 1])
