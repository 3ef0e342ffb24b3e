import numpy as np
import pytest
from scipy import ndimage
from skimage.metrics import peak_signal_noise_ratio

from livegate.vision.geometry import Rect
from livegate_training.evaluation.perturbations import PERTURBATIONS

FACE = Rect(170, 70, 100, 100)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mirror", np.fliplr),
        ("tight_crop", lambda rgb: rgb[45:195, 145:295]),
        ("face_at_edge", lambda rgb: rgb[:, 170:]),
        ("half_brightness", lambda rgb: rgb / 2),
        ("mild_blur", lambda rgb: ndimage.gaussian_filter(rgb / 1, (1, 1, 0), mode="mirror")),
    ],
)
def test_each_change_does_what_its_name_says(astronaut, name, expected):
    np.testing.assert_allclose(PERTURBATIONS[name](astronaut, FACE), expected(astronaut), atol=2)


def test_a_face_on_the_right_goes_to_the_right_edge(astronaut):
    assert PERTURBATIONS["face_at_edge"](astronaut, Rect(350, 0, 100, 100)).shape == (512, 450, 3)


def test_shrinking_and_compressing_keep_the_picture(astronaut):
    assert PERTURBATIONS["two_thirds_size"](astronaut, FACE).shape == (341, 341, 3)
    assert 30 < peak_signal_noise_ratio(astronaut, PERTURBATIONS["jpeg_60"](astronaut, FACE)) < 36
