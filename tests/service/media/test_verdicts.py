"""A real live face and a real attack get the clean file's verdict however they were saved."""

import cv2
import numpy as np
import pytest
from PIL import Image
from tests.colours import HLG, PQ, hdr_clip, hdr_photo
from tests.samples import photo

from livegate import MediaLimits
from livegate.media import open_media
from livegate.vision.geometry import resize

TURNS = Image.Transpose
STORED_AS = {
    2: TURNS.FLIP_LEFT_RIGHT,
    3: TURNS.ROTATE_180,
    4: TURNS.FLIP_TOP_BOTTOM,
    5: TURNS.TRANSPOSE,
    6: TURNS.ROTATE_90,
    7: TURNS.TRANSVERSE,
    8: TURNS.ROTATE_270,
}


def oriented(tag):
    exif = Image.Exif()
    exif[0x0112] = tag
    return lambda it: photo(it.transpose(STORED_AS[tag]), quality=92, exif=exif)


def deep_png(image):
    return cv2.imencode(".png", np.asarray(image)[..., ::-1] * np.uint16(257))[1].tobytes()


SAVED = {
    **{f"orientation {tag}": oriented(tag) for tag in STORED_AS},
    "progressive jpeg": lambda it: photo(it, quality=92, progressive=True),
    "cmyk jpeg": lambda it: photo(it.convert("CMYK"), quality=92),
    "mpo": lambda it: photo(it, "MPO", quality=92, save_all=True, append_images=[it.rotate(180)]),
    "alpha png": lambda it: photo(it.convert("RGBA"), "PNG", compress_level=1),
    "16-bit png": deep_png,
    "bmp": lambda it: photo(it, "BMP"),
    "tiff": lambda it: photo(it, "TIFF", compression="tiff_lzw"),
    "webp": lambda it: photo(it, "WEBP", quality=90),
    "avif": lambda it: photo(it, "AVIF", quality=85, speed=10),
    "heic": lambda it: photo(it, "HEIF", quality=70, enc_params={"preset": "ultrafast"}),
    "hlg heic": lambda it: hdr_photo(np.asarray(it), HLG, "HEIF"),
    "pq avif": lambda it: hdr_photo(np.asarray(it), PQ, "AVIF"),
}


@pytest.fixture(scope="module", params=["live", "spoof"])
def label(request):
    return request.param


@pytest.fixture(scope="module")
def footage(label, live_clip, attack_clip):
    frames = open_media({"live": live_clip, "spoof": attack_clip}[label], MediaLimits()).frames()
    return {round(time_ms): resize(picture.rgb(), 480, 360) for time_ms, picture in frames}


@pytest.fixture(scope="module")
def original(label, corpus, footage):
    if label == "spoof":
        return Image.fromarray(footage[0])
    with Image.open(corpus / "originals/live-7mp.jpg") as selfie:
        return selfie.reduce(4)


@pytest.mark.parametrize("kind", SAVED)
def test_the_way_of_saving_does_not_change_the_verdict(liveness, label, original, kind):
    clean, saved = liveness.check(original), liveness.check(SAVED[kind](original))
    assert saved.verdict == clean.verdict == label
    assert saved.face.box.model_dump() == pytest.approx(clean.face.box.model_dump(), abs=15)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_grey_picture_is_named_as_the_cause(liveness, original, format):
    result = liveness.check(photo(original.convert("L"), format))
    assert (result.verdict, [reason.code for reason in result.reasons]) == ("retry", ["no_color"])


def test_a_clip_in_hdr_gets_the_same_verdict(liveness, label, footage):
    clip = hdr_clip(footage.values(), HLG, times_ms=list(footage))
    assert liveness.check(clip).verdict == label
