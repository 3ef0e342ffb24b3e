import base64
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image
from tests.samples import COLOURS, clip, corners, photo, quadrants, sound

from livegate.errors import BadRequest, TooLarge, Undecodable, UnsupportedMedia
from livegate.media import Clip, MediaLimits, open_media, open_picture, raw_picture

LIMITS = MediaLimits()
PIXELS = quadrants()
PNG = photo(PIXELS, "PNG")


def test_every_kind_of_source_gives_the_same_pixels(tmp_path):
    path = tmp_path / "自拍 صورة.mp4"
    path.write_bytes(PNG)
    strided = PIXELS[..., ::-1].copy()[..., ::-1]
    buffers = [PNG, bytearray(PNG), memoryview(b"x" + PNG)[1:]]
    for source in [path, str(path), *buffers, Image.open(path), strided, open_media(PNG, LIMITS)]:
        pixels = open_media(source, LIMITS).rgb()
        assert (pixels == PIXELS).all()
        assert pixels.flags.c_contiguous


def test_a_clip_is_the_same_from_a_path_and_from_a_buffer(tmp_path):
    data = clip([PIXELS] * 3)
    (tmp_path / "concat:%d.jpg").write_bytes(data)
    for source in (tmp_path / "concat:%d.jpg", data, bytearray(data), memoryview(b"x" + data)[1:]):
        media = open_media(source, LIMITS)
        assert isinstance(media, Clip)
        assert [time_ms for time_ms, _ in media.frames()] == [0, 40, 80]


def test_a_pipe_can_be_read():
    reader, writer = os.pipe()
    os.write(writer, PNG)
    os.close(writer)
    assert (open_media(f"/dev/fd/{reader}", LIMITS).rgb() == PIXELS).all()
    os.close(reader)


def test_a_clip_is_not_a_frame():
    with pytest.raises(UnsupportedMedia, match="not a clip"):
        open_picture(clip([PIXELS]), LIMITS)


def test_a_caller_may_reuse_its_buffer():
    buffer = PIXELS.copy()
    picture = open_picture(buffer, LIMITS)
    buffer[:] = 0
    assert (picture.rgb() == PIXELS).all()


@pytest.mark.parametrize(
    "source",
    [PIXELS / 255, PIXELS[..., 0], PIXELS[None], PIXELS[:0], PIXELS.transpose(2, 0, 1), None, 7],
)
def test_a_source_of_the_wrong_type_or_shape_says_what_is_wanted(source):
    with pytest.raises(BadRequest, match="RGB"):
        open_media(source, LIMITS)


def test_a_path_that_cannot_be_read_says_why(tmp_path):
    with pytest.raises(BadRequest, match=r"missing\.jpg.*no such file"):
        open_media(tmp_path / "missing.jpg", LIMITS)
    with pytest.raises(BadRequest, match="is a directory"):
        open_media(tmp_path, LIMITS)
    with pytest.raises(BadRequest, match="not a valid path"):
        open_media("a\0b", LIMITS)


def test_base64_given_as_a_path_is_not_quoted():
    with pytest.raises(BadRequest, match=r"^cannot read the path: [a-z ]+$"):
        open_media(base64.b64encode(photo(PIXELS)).decode(), LIMITS)


def test_an_empty_file_says_so(tmp_path):
    (tmp_path / "empty.jpg").touch()
    for source in (b"", tmp_path / "empty.jpg"):
        with pytest.raises(Undecodable, match="empty"):
            open_media(source, LIMITS)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Dear diary", "no known format"),
        (b"BMW service history", "no known format"),
        (b"%PDF-1.7", "PDF"),
        (b"<!doctype html>", "HTML"),
        (base64.b64encode(PNG), "base64"),
        (sound("wav", "pcm_s16le"), "audio only"),
        (sound("mp4", "aac"), "audio only"),
        (sound("webm", "libopus"), "audio only"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_picture_names_what_it_is(data, cause):
    with pytest.raises(UnsupportedMedia, match=cause):
        open_media(data, LIMITS)


def test_too_many_bytes_are_refused(tmp_path):
    (tmp_path / "photo.png").write_bytes(PNG)
    for source in (PNG, tmp_path / "photo.png"):
        with pytest.raises(TooLarge, match="bytes"):
            open_media(source, MediaLimits(max_bytes=len(PNG) - 1))


def test_raw_frames_become_rgb():
    luma, chroma = np.split(cv2.cvtColor(PIXELS, cv2.COLOR_RGB2YUV_I420), [64])
    nv12 = luma.tobytes() + chroma.reshape(2, -1).T.tobytes()
    frames = {"rgb": PIXELS.tobytes(), "bgr": PIXELS[..., ::-1].tobytes(), "nv12": nv12}
    for format, data in frames.items():
        pixels = raw_picture(data, 96, 64, format, LIMITS).rgb()
        assert np.abs(corners(pixels) - COLOURS).max() <= 2


@pytest.mark.parametrize(
    ("size", "width", "height", "format", "error", "cause"),
    [
        (11, 2, 2, "rgb", BadRequest, "has 12 bytes, not 11"),
        (12, -2, -2, "rgb", BadRequest, "positive"),
        (9, 3, 2, "nv12", BadRequest, "even"),
        (12, 2, 2, "yuyv", BadRequest, "format"),
        (12, 60000, 60000, "rgb", TooLarge, "pixels"),
    ],
)
def test_a_malformed_raw_frame_names_its_fault(size, width, height, format, error, cause):
    with pytest.raises(error, match=cause):
        raw_picture(bytes(size), width, height, format, LIMITS)


def test_a_jpeg_loads_no_library_that_it_does_not_need():
    script = (
        "import sys; from livegate.media import *;"
        "open_media(sys.stdin.buffer.read(), MediaLimits()).rgb();"
        "print({'av', 'pillow_heif', 'torch'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], input=photo(PIXELS)) == b"set()\n"
    )
