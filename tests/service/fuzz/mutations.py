"""Valid photos, clips and messages, and seeded damage to them."""

import json
from functools import cache

import numpy as np
from PIL import Image, ImageCms
from tests.samples import clip, photo, quadrants

BYTES = [b"\0", b"\xff", b"\x7f\xff", b"\xff" * 4, b"\x7f\xff\xff\xff", b"\x80\0\0\0", bytes(8)]
TEXT = [b'"', b"\r\n", b"--", b"%", b"\\ud800", b"1e999", b"-1", b"NaN", b"[" * 2000, b"\xc3"]
VALUES = [None, True, -1, 1e308, 2**70, "", "\0", "\ud800", "é" * 500, [], [[]], {}, {"a": 1}]


@cache
def photos():
    image = Image.fromarray(quadrants(48, 32))
    exif = Image.Exif()
    exif[0x0112] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tags = {"exif": exif.tobytes(), "icc_profile": profile}
    return [
        *(photo(image, format, **tags) for format in ("JPEG", "PNG", "WEBP", "AVIF", "HEIF")),
        *(photo(image, format) for format in ("JPEG", "GIF")),
        *(photo(image, "TIFF", compression=kind) for kind in ("raw", "tiff_lzw", "jpeg")),
        photo(image, progressive=True),
        photo(image, "MPO", save_all=True, append_images=[image]),
        photo(image.convert("CMYK")),
        photo(image.convert("RGBA"), "PNG"),
        photo(image.quantize(4), "BMP"),
    ]


@cache
def clips():
    pictures = [np.roll(quadrants(48, 32), shift, axis=1) for shift in range(4)]
    hdr = {"pix_fmt": "yuv420p10le", "color_trc": 18, "color_primaries": 9, "colorspace": 9}
    # Without `bitexact`, Matroska gets random ids.
    exact = {"fflags": "+bitexact"}
    return [
        clip(pictures, prepare=lambda stream: stream.set_display_rotation(90)),
        clip(pictures, muxer={"movflags": "frag_keyframe+empty_moov"}),
        clip(pictures, "mov", "libx265", **hdr),
        clip(pictures, "3gp", "mpeg4"),
        clip(pictures, "webm", "libvpx", muxer={"live": "1", **exact}),
        clip(pictures, "matroska", "libvpx-vp9", muxer=exact),
        clip(pictures, "avi", "mjpeg", pix_fmt="yuvj420p"),
    ]


def mutate(random, data):
    """One to four edits, more often near the ends, where headers and indexes are."""
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 4])):
        at = int(len(data) * random.betavariate(0.6, 0.8))
        span = random.choice([1, 2, 4, 16, 200])
        match random.choice(
            ["flip", "flip", "value", "value", "noise", "text", "drop", "copy", ""]
        ):
            case "flip":
                data[at : at + 1] = (byte ^ 1 << random.randrange(8) for byte in data[at : at + 1])
            case "value":
                value = random.choice(BYTES)
                data[at : at + len(value)] = value
            case "noise":
                data[at : at + span] = random.randbytes(span)
            case "text":
                data[at:at] = random.choice(TEXT)
            case "drop":
                del data[at : at + span]
            case "copy":
                data[at:at] = data[at : at + span]
            case _:
                del data[at:]
    return bytes(data)


def mutate_json(random, fields):
    """Damaged text, or well-formed JSON with one wrong value."""
    if random.random() < 0.5:
        return mutate(random, json.dumps(fields).encode())
    return json.dumps(_replace_one(random, fields)).encode()


def _replace_one(random, value):
    if not isinstance(value, dict) or random.random() < 0.1:
        return random.choice(VALUES)
    name = random.choice(list(value))
    return {**value, name: _replace_one(random, value[name])}
