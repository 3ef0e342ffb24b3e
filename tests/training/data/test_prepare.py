import io

import numpy as np
import pytest
from PIL import ExifTags, Image
from tests.training.data.recordings import lay_out, run, video

from livegate.media import MediaLimits, open_media
from livegate.vision.geometry import Rect
from livegate_training.commands.prepare import prepare_command
from livegate_training.data.manifest import Clip, Manifest, Still
from livegate_training.data.prepare import prepare
from livegate_training.errors import DataError

ASTRONAUT = Rect(178, 66, 92, 110)
ANN = {"source": "desk", "group": "ann", "split": "train", "label": "live", "terms": "ours"}


def manifest_of(root, stills=(), clips=(), maps=None):
    Manifest(root, tuple(stills), tuple(clips)).save(maps)
    return Manifest.open(root)


def test_stills_get_boxes_and_depth_and_a_manifests_own_win(root, astronaut, astronaut_jpeg):
    sideways, exif = io.BytesIO(), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(astronaut)).save(sideways, "JPEG", exif=exif)
    files = {"own.jpg": astronaut_jpeg, "new.jpg": sideways.getvalue(), "blank.jpg": None}
    lay_out(root, files | {"cut.jpg": astronaut_jpeg[:2000]})
    own = Still(
        **ANN, path="own.jpg", depth=0, faces=[{"box": [1, 2, 3, 4], "landmarks": 5 * [[2, 3]]}]
    )
    others = [Still(**ANN, path=name) for name in ("new.jpg", "blank.jpg", "cut.jpg", "gone.jpg")]
    manifest_of(root, [own, *others], maps=np.full((1, 32, 32), 7, np.uint8))

    output = run(prepare_command, "--data", root).output

    manifest = Manifest.open(root)
    kept, new, *skipped = manifest.stills
    assert kept == own and (manifest.depth_maps()[0] == 7).all()
    assert new.faces[0].detection.box.iou(ASTRONAUT) > 0.5
    assert manifest.depth_maps()[new.depth, 16, 16] > 180
    assert skipped == others[1:]
    assert "blank.jpg: no face" in output and "cut.jpg: " in output and "gone.jpg: " in output


@pytest.fixture
def moving(root, astronaut):
    """One second at 30 fps, in which the face moves left by 2 pixels a frame."""
    lay_out(
        root, {"a.mp4": video([astronaut[:256, 2 * n : 2 * n + 320].copy() for n in range(30)])}
    )
    return root / "a.mp4"


def test_a_clip_gets_a_track_and_stills_and_a_second_run_changes_nothing(root, moving, liveness):
    prepare(manifest_of(root, clips=[Clip(**ANN, path="a.mp4")]), liveness.detector, "m", 2)

    manifest = Manifest.open(root)
    track = manifest.clips[0].track
    times = [time_ms for time_ms, _ in open_media(moving, MediaLimits()).frames()]
    assert [face.time_ms for face in track] == times[::3]
    assert track[0].box[0] - track[-1].box[0] == pytest.approx(54, abs=8)
    assert [still.faces[0].box for still in manifest.stills] == [track[2].box, track[7].box]
    for still in manifest.stills:
        assert still.model_dump(include=set(ANN)) == ANN and still.depth is not None
        shown = liveness.check(manifest.file(still)).face.box
        assert shown.x == pytest.approx(still.faces[0].box[0], abs=5)

    written = {path: path.stat().st_mtime_ns for path in root.rglob("*")}
    prepare(manifest, liveness.detector, "m")
    assert {path: path.stat().st_mtime_ns for path in root.rglob("*")} == written


def test_a_protocols_first_frames_bound_the_track(root, moving, liveness):
    clip = Clip(**ANN, path="a.mp4", first_frames=7)
    tally = prepare(manifest_of(root, clips=[clip]), liveness.detector, "m")
    assert [round(face.time_ms) for face in Manifest.open(root).clips[0].track] == [0, 100, 200]
    assert tally.sampled == 3


def test_a_run_that_fails_part_way_keeps_its_work(root, moving, liveness, astronaut_jpeg):
    lay_out(root, {"b.jpg": astronaut_jpeg, "sampled": "a file where the folder should be"})
    manifest = manifest_of(root, [Still(**ANN, path="b.jpg")], [Clip(**ANN, path="a.mp4")])
    with pytest.raises(DataError, match="cannot write"):
        prepare(manifest, liveness.detector, "m")
    saved = Manifest.open(root)
    assert saved.stills[0].faces and saved.clips[0].track is None
