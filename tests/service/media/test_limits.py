"""Files that are small but promise huge work, read by a process with little memory."""

import json
import struct
import subprocess
import sys

import pytest
from PIL import Image
from tests.samples import clip, photo, png_declaring, quadrants

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads memory use from /proc")

TEN_HOURS_MS = range(0, 36_000_001, 360_000)
ANIMATED = {"save_all": True, "append_images": [Image.new("RGB", (96, 64))], "disposal": 1}
READER = """
import json, re, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
from livegate.errors import LivegateError
from livegate.media import Clip, MediaLimits, open_media

for path in sys.argv[1:]:
    try:
        media = open_media(path, MediaLimits())
        for _, picture in media.frames() if isinstance(media, Clip) else [(0, media)]:
            picture.rgb()
        outcome = "read"
    except LivegateError as error:
        outcome = error.code
    peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    print(json.dumps([outcome, peak / 1024]))
"""


def read_capped(folder, files):
    """For each file, its outcome and the peak memory so far in MiB."""
    for name, data in files.items():
        (folder / name).write_bytes(data)
    lines = subprocess.check_output(
        [sys.executable, "-c", READER, *files], cwd=folder, env={"OMP_NUM_THREADS": "1"}, timeout=60
    )
    return dict(zip(files, map(json.loads, lines.splitlines()), strict=True))


def patched(data, *patches):
    """Each patch is a marker, an offset from it, a struct layout and its values."""
    data = bytearray(data)
    for marker, offset, layout, *values in patches:
        struct.pack_into(layout, data, data.index(marker) + offset, *values)
    return data


def test_huge_pictures_and_clips_are_refused_in_little_memory(tmp_path):
    pictures = [quadrants(16, 16)] * len(TEN_HOURS_MS)
    long_mp4 = clip(pictures, times_ms=TEN_HOURS_MS)
    short_mp4 = clip(pictures[:1])
    fragmented = clip(pictures[:1], muxer={"movflags": "frag_keyframe+empty_moov"})
    many = 40_000_000
    files = {
        "huge.png": png_declaring(60000, 60000),
        "huge-animation.png": png_declaring(60000, 60000, **ANIMATED),
        "huge.jpg": patched(photo(quadrants()), (b"\xff\xc0", 5, ">HH", 60000, 60000)),
        "huge.gif": patched(photo(quadrants(), "GIF"), (b"GIF", 6, "<HH", 60000, 60000)),
        "huge.bmp": patched(photo(quadrants(), "BMP"), (b"BM", 18, "<II", 60000, 60000)),
        "huge.webp": patched(photo(quadrants(), "WEBP"), (b"\x9d\x01\x2a", 3, "<HH", 16383, 16383)),
        "long.mp4": long_mp4,
        "long-with-a-short-header.mp4": patched(
            long_mp4, (b"mvhd", 20, ">I", 1000), (b"mdhd", 20, ">I", 1000)
        ),
        "long-with-no-duration.webm": clip(
            pictures, "webm", "libvpx", times_ms=TEN_HOURS_MS, muxer={"live": "1"}
        ),
        "millions-of-frames.mp4": patched(
            short_mp4,
            (b"stsz", 8, ">II", 1, many),
            (b"stts", 12, ">I", many),
            (b"stsc", 16, ">I", many),
        ),
        "millions-of-frames-in-a-fragment.mp4": patched(fragmented, (b"trun", 8, ">I", many)),
    }
    outcomes = read_capped(tmp_path, files)
    assert {name: code for name, (code, _) in outcomes.items()} == dict.fromkeys(files, "too_large")
    assert max(peak for _, peak in outcomes.values()) < 200


def test_memory_does_not_grow_with_the_length_of_a_clip(tmp_path):
    def sideways(count):
        pictures = [quadrants(320, 240)] * count
        return clip(pictures, "mp4", "mpeg4", prepare=lambda s: s.set_display_rotation(90))

    short, long = read_capped(tmp_path, {"short": sideways(40), "long": sideways(400)}).values()
    assert short[0] == long[0] == "read"
    assert long[1] - short[1] < 5  # Holding the frames would take 120 MiB.
