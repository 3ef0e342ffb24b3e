import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from livegate.vision.geometry import Detection, Rect
from livegate_training.data.depth import pseudo_depth
from livegate_training.data.manifest import Manifest

BOX = Rect(0, 0, 80, 125)


def face(nose_x=40):
    landmarks = [[21, 48], [59, 48], [nose_x, 70], [24, 88], [56, 88]]
    return Detection(BOX, np.array(landmarks, np.float32), 1.0)


def test_a_frontal_face_is_symmetric_and_nearest_at_the_nose():
    depth = pseudo_depth(face()).astype(int)
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    nose_row = 16 + (70 - 62.5) * 32 / 150
    assert depth.max() >= 250 and abs(row + 0.5 - nose_row) < 1.5 and column in (15, 16)
    assert np.abs(depth - depth[:, ::-1]).max() <= 1
    assert not depth[:, :7].any() and not depth[:4].any()


def test_the_cheek_that_faces_the_camera_is_nearer():
    depth = pseudo_depth(face(nose_x=48))
    assert depth[17, 10] > depth[17, 21] > 0


def test_maps_resemble_those_of_a_face_mesh(corpus):
    manifest = Manifest.open(corpus)
    stills = [still for still in manifest.stills if still.depth is not None][::40]
    mesh = manifest.depth_maps()[[still.depth for still in stills]].astype(float)
    ours = np.array([pseudo_depth(still.faces[0].detection) for still in stills])
    assert np.abs(ours - mesh).mean() < np.abs(mesh.mean(axis=0) - mesh).mean()
    assert ((ours > 0) & (mesh > 0)).sum() / ((ours > 0) | (mesh > 0)).sum() > 0.85


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(-50, 150), min_size=10, max_size=10))
def test_any_landmarks_give_a_map_inside_the_box(numbers):
    depth = pseudo_depth(Detection(BOX, np.array(numbers, np.float32).reshape(5, 2), 1.0))
    assert (depth.shape, depth.dtype) == ((32, 32), np.uint8)
    assert not depth[:, :7].any() and not depth[:, 25:].any()
