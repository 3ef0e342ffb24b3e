import io
import socket
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from tests.colours import HLG, PQ, hdr_clip, yuv_frame
from tests.samples import COLOURS, av1_clip, clip, corners, quadrants

from livegate.errors import TooLarge, Undecodable, UnsupportedMedia
from livegate.media import MediaLimits, open_media

LIMITS = MediaLimits()
PIXELS = quadrants()
NOISE = list(np.random.default_rng(0).integers(0, 256, (12, 64, 96, 3), np.uint8))
BROWSER = {"live": "1"}  # No duration, no index and no size, as MediaRecorder writes WebM.
FRAGMENTED = {"movflags": "frag_every_frame+empty_moov"}


def frames(data, limits=LIMITS):
    return list(open_media(data, limits).frames())


def first(data):
    return frames(data)[0][1]


@pytest.mark.parametrize(
    ("format", "codec", "options"),
    [
        ("mp4", "libx264", {}),
        ("mp4", "libx264", {"muxer": FRAGMENTED}),
        ("mov", "libx265", {}),
        ("3gp", "mpeg4", {}),
        ("webm", "libvpx", {"muxer": BROWSER}),
        ("webm", "libvpx-vp9", {}),
        ("mp4", "av1", {}),
        ("matroska", "libx264", {"muxer": BROWSER}),
        ("avi", "mjpeg", {"pix_fmt": "yuvj420p"}),
        ("avi", "libx264", {"max_b_frames": 0}),
    ],
)
def test_every_container_and_codec_gives_its_frames_and_times(format, codec, options, capfd):
    pictures = [quadrants(128, 96)] * 6
    data = av1_clip(pictures) if codec == "av1" else clip(pictures, format, codec, **options)
    capfd.readouterr()
    decoded = frames(data)
    assert [time_ms for time_ms, _ in decoded] == pytest.approx(range(0, 240, 40))
    for _, picture in decoded:
        assert picture.rgb().shape == (picture.height, picture.width, 3) == (96, 128, 3)
        assert picture.rgb().flags.c_contiguous
        assert np.abs(corners(picture.rgb()) - COLOURS).max() <= 6
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("format", "codec"), [("mp4", "libx264"), ("webm", "libvpx")])
def test_uneven_times_are_kept_and_start_at_zero(format, codec):
    times = [0, 33, 41, 190, 200, 950]
    data = clip(NOISE[:6], format, codec, times_ms=[time + 5000 for time in times])
    assert [time_ms for time_ms, _ in frames(data)] == pytest.approx(times)


def test_reordered_frames_in_an_avi_keep_their_pace():
    times = [time_ms for time_ms, _ in frames(clip([PIXELS] * 12, "avi", max_b_frames=3))]
    assert times == pytest.approx(range(0, 480, 40), abs=15)


@pytest.mark.parametrize(("format", "codec"), [("webm", "libvpx"), ("matroska", "libx264")])
def test_a_clock_that_stands_still_hides_no_frame(format, codec):
    file = io.BytesIO()
    source = av.open(io.BytesIO(clip([PIXELS] * 12, format, codec)))
    with source, av.open(file, "w", format=format) as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream, packet.pts, packet.dts = stream, 0, 0
            output.mux(packet)
    times = [time_ms for time_ms, _ in open_media(file.getvalue(), LIMITS).frames(lambda _: [])]
    assert np.diff(times) == pytest.approx([1000 / 30] * 11)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_the_display_matrix_turns_and_mirrors_the_frames(turns, mirrored):
    expected = np.rot90(PIXELS, turns)[:, :: -1 if mirrored else 1]
    data = clip([PIXELS] * 2, prepare=lambda s: s.set_display_rotation(90 * turns, hflip=mirrored))
    for _, picture in frames(data):
        assert (picture.height, picture.width, 3) == picture.rgb().shape == expected.shape
        assert np.abs(corners(picture.rgb()) - corners(expected)).max() <= 6


@pytest.mark.parametrize(("aspect", "size"), [("4/3", (128, 64)), ("1/2", (96, 128))])
def test_pixels_that_are_not_square_are_stretched(aspect, size):
    picture = first(clip([PIXELS], sample_aspect_ratio=Fraction(aspect)))
    assert (picture.width, picture.height) == picture.rgb().shape[1::-1] == size


def test_h263_has_its_standard_pixel_shape():
    picture = first(clip([quadrants(176, 144)], "3gp", "h263"))
    assert (picture.width, picture.height) == (176 * 12 // 11, 144)
    assert np.abs(corners(picture.rgb()) - COLOURS).max() <= 6


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(("matrix", "tag"), [("601", 6), ("709", 1), ("2020", 9)])
@pytest.mark.parametrize("codec", ["libx264", "libvpx-vp9"])
def test_the_colour_matrix_and_range_are_obeyed(codec, matrix, tag, full_range):
    tags = {"colorspace": tag, "color_range": 2 if full_range else 1}
    frame = yuv_frame(PIXELS / 255, matrix, full_range=full_range, **tags)
    pixels = first(clip([frame], "matroska", codec, **tags)).rgb()
    assert np.abs(corners(pixels) - COLOURS).max() <= 4


@pytest.mark.parametrize("scale", [0.25, 1])
@pytest.mark.parametrize("transfer", [HLG, PQ])
def test_ten_bit_hdr_looks_like_the_ordinary_picture(transfer, scale):
    pixels = first(hdr_clip([PIXELS], transfer)).rgb(scale)
    assert (pixels.shape, pixels.dtype) == ((64 * scale, 96 * scale, 3), np.uint8)
    assert np.abs(corners(pixels) - COLOURS).max() <= 5


@pytest.mark.parametrize("name", ["live-rotated.mov", "spoof-rotated.mov"])
def test_a_phone_clip_is_a_portrait(corpus, name):
    _, picture = next(open_media(corpus / "originals" / name, LIMITS).frames())
    assert picture.rgb().shape == (480, 360, 3)


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.85])
@pytest.mark.parametrize(
    ("format", "muxer"), [("mp4", {}), ("mp4", FRAGMENTED), ("matroska", {}), ("avi", {})]
)
def test_a_truncated_clip_says_so(format, muxer, kept):
    data = clip(NOISE, format, muxer=muxer)
    with pytest.raises(Undecodable, match="truncated"):
        frames(data[: int(len(data) * kept)])


def test_a_damaged_frame_is_an_error_and_is_not_painted_over(capfd):
    data = bytearray(clip(NOISE))
    data[len(data) // 2 : len(data) // 2 + 200] = bytes(200)
    with pytest.raises(Undecodable, match="corrupt"):
        frames(data)
    assert capfd.readouterr() == ("", "")


def test_an_unlisted_codec_is_refused():
    with pytest.raises(UnsupportedMedia, match="codec"):
        frames(clip([PIXELS], "avi", "ffv1"))


@pytest.mark.parametrize("disguise", [b"", b"\0\0\0\x10ftypisom\0\0\0\0", b"\x1a\x45\xdf\xa3"])
@pytest.mark.parametrize(
    "playlist",
    ["#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n", "ffconcat version 1.0\nfile '{}'\n"],
)
def test_a_playlist_opens_no_file_or_url(playlist, disguise, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.mp4").write_bytes(clip([PIXELS]))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for target in ("private.mp4", f"http://127.0.0.1:{listener.getsockname()[1]}/a.mp4"):
            (tmp_path / "list.m3u8").write_bytes(disguise + playlist.format(target).encode())
            with pytest.raises((UnsupportedMedia, Undecodable), match=r"playlist|corrupt"):
                frames(tmp_path / "list.m3u8")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        (MediaLimits(max_clip_frames=11), "11 frames"),
        (MediaLimits(max_clip_seconds=0.4), "0.4 s"),
        (MediaLimits(max_clip_pixels=96 * 64 - 1), "96 x 64"),
        (MediaLimits(max_pixels=96 * 64 - 1), "96 x 64"),
    ],
)
def test_a_clip_past_a_limit_is_refused_on_opening(limits, cause):
    with pytest.raises(TooLarge, match=cause):
        open_media(clip(NOISE, "webm", "libvpx", muxer=BROWSER), limits)


def test_a_clip_at_the_limits_is_read():
    limits = MediaLimits(max_clip_frames=12, max_clip_seconds=0.48, max_clip_pixels=96 * 64)
    assert len(frames(clip(NOISE), limits)) == 12


def test_frames_larger_than_the_header_says_are_refused():
    data = bytearray(clip([quadrants(640, 480)], "avi", "mjpeg", pix_fmt="yuvj420p"))
    struct.pack_into("<II", data, data.index(b"strf") + 12, 16, 16)
    with pytest.raises((TooLarge, Undecodable)):
        frames(data, MediaLimits(max_clip_pixels=100 * 100))
