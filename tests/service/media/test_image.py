import io
import struct

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps
from tests.colours import HLG, PQ, hdr_photo
from tests.samples import COLOURS, corners, photo, png_declaring, quadrants

from livegate.errors import TooLarge, Undecodable, UnsupportedMedia
from livegate.media import MediaLimits, open_picture

# pytest resets the filter that the package sets; the fuzz test checks a real server's output.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL")

LIMITS = MediaLimits()
UPRIGHT = Image.fromarray(quadrants())
NOISE = np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8)
JPEG = photo(NOISE)

# Columns of the profiles' matrices: the primaries in D50 XYZ.
DISPLAY_P3 = [(0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)]
PROPHOTO = [(0.7977, 0.2880, 0.0), (0.1352, 0.7119, 0.0), (0.0313, 0.0001, 0.8249)]


def read(data, scale=1.0):
    return open_picture(data, LIMITS).rgb(scale)


def profile(primaries=(), linear=False):
    """Little CMS's sRGB profile, with other primaries or a straight tone curve."""
    data = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())

    def content(tag):
        return struct.unpack_from(">I", data, data.index(tag) + 4)[0] + 8

    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), primaries, strict=False):
        struct.pack_into(">3i", data, content(tag), *(round(value * 65536) for value in xyz))
    if linear:
        struct.pack_into(">HHi", data, content(b"rTRC"), 0, 0, 65536)
    return bytes(data)


SAVED = {
    "jpeg": lambda: photo(UPRIGHT),
    "progressive": lambda: photo(UPRIGHT, progressive=True),
    "cmyk jpeg": lambda: photo(UPRIGHT.convert("CMYK")),
    "rgb jpeg": lambda: photo(UPRIGHT, keep_rgb=True),
    "mpo": lambda: photo(UPRIGHT, "MPO", save_all=True, append_images=[Image.fromarray(NOISE)]),
    "motion photo": lambda: photo(UPRIGHT) + b"\0\0\0\x18ftypmp42" + NOISE.tobytes(),
    "padded webcam jpeg": lambda: photo(UPRIGHT)[:-2] + bytes(20) + b"\xff\xd9",
    "damaged exif": lambda: photo(UPRIGHT, exif=b"Exif\0\0II*\0\x08\0\0\0\xff\xff\x12\x01"),
    "damaged profile": lambda: photo(UPRIGHT, icc_profile=b"not a profile"),
    "png": lambda: photo(UPRIGHT, "PNG"),
    "alpha png": lambda: photo(UPRIGHT.convert("RGBA"), "PNG"),
    "palette png": lambda: photo(UPRIGHT.quantize(4), "PNG"),
    "16-bit png": lambda: cv2.imencode(".png", quadrants()[..., ::-1] * np.uint16(257))[1].data,
    "16-bit tiff": lambda: cv2.imencode(".tif", quadrants()[..., ::-1] * np.uint16(257))[1].data,
    "lzw tiff": lambda: photo(UPRIGHT, "TIFF", compression="tiff_lzw"),
    "cmyk tiff": lambda: photo(UPRIGHT.convert("CMYK"), "TIFF"),
    "two-page tiff": lambda: photo(UPRIGHT, "TIFF", save_all=True, append_images=[UPRIGHT]),
    "webp": lambda: photo(UPRIGHT, "WEBP"),
    "avif": lambda: photo(UPRIGHT, "AVIF"),
    "bmp": lambda: photo(UPRIGHT, "BMP"),
    "gif": lambda: photo(UPRIGHT, "GIF"),
    "heic": lambda: photo(UPRIGHT, "HEIF"),
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_photo_as_people_save_it_gives_the_same_picture(kind, capfd):
    picture = open_picture(SAVED[kind](), LIMITS)
    pixels = picture.rgb()
    assert (picture.width, picture.height) == (96, 64)
    assert (pixels.shape, pixels.dtype, pixels.flags.c_contiguous) == ((64, 96, 3), np.uint8, True)
    assert np.abs(corners(pixels) - COLOURS).max() <= 4
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation_is_turned_upright(format, orientation):
    stored = UPRIGHT.copy()
    stored.getexif()[0x0112] = orientation
    expected = np.asarray(ImageOps.exif_transpose(stored))
    data = photo(stored, format, exif=stored.getexif().tobytes())
    for source in (data, Image.open(io.BytesIO(data))):
        picture = open_picture(source, LIMITS)
        assert (picture.height, picture.width, 3) == expected.shape == picture.rgb().shape
        assert np.abs(corners(picture.rgb()) - corners(expected)).max() <= 4


@pytest.mark.parametrize(
    ("level", "format"),
    [
        (np.uint8(100), "JPEG"),
        (np.uint8(100), "PNG"),
        (np.uint16(100 * 257), "PNG"),
        (np.uint16(100 * 257), "TIFF"),
        (np.float32(100.2 / 255), "TIFF"),
    ],
)
def test_grey_of_any_depth_keeps_its_level(level, format):
    assert (read(photo(np.full((16, 16), level), format)) == (100, 100, 100)).all()


def test_what_lies_under_transparent_pixels_is_not_seen():
    hidden = np.dstack([NOISE, np.zeros((64, 96), np.uint8)])
    assert (read(photo(hidden, "PNG")) == 255).all()


@pytest.mark.parametrize("space", [profile(DISPLAY_P3), profile(PROPHOTO), profile(linear=True)])
def test_a_colour_profile_gives_back_the_srgb_colours(space, astronaut):
    face = astronaut[80:170, 180:270].clip(40, None)
    srgb = ImageCms.createProfile("sRGB")
    stored = ImageCms.profileToProfile(Image.fromarray(face), srgb, io.BytesIO(space))
    error = np.abs(read(photo(stored, "PNG", icc_profile=space)).astype(int) - face).mean()
    assert error < 1 < np.abs(np.asarray(stored, int) - face).mean() / 2


def test_an_srgb_profile_changes_nothing():
    assert (read(photo(NOISE, icc_profile=profile())) == read(JPEG)).all()


def test_jpeg_pixels_are_those_of_opencv():
    assert (read(JPEG) == cv2.imdecode(np.frombuffer(JPEG, np.uint8), cv2.IMREAD_COLOR_RGB)).all()


def test_a_jpeg_is_decoded_no_finer_than_needed_and_only_once():
    picture = open_picture(JPEG, LIMITS)
    assert [picture.rgb(scale).shape[1] for scale in (0.1, 0.25, 0.3, 0.6)] == [12, 24, 48, 96]
    assert picture.rgb(0.1) is picture.rgb()


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.integers(1, 96), st.integers(1, 64), st.floats(0.01, 1))
def test_the_scale_is_at_least_the_one_asked_for(width, height, scale):
    rows, columns, _ = read(photo(NOISE[:height, :width]), scale).shape
    assert height * scale <= rows <= height
    assert width * scale <= columns <= width


@pytest.mark.parametrize("kind", sorted(SAVED.keys() - {"mpo", "motion photo", "two-page tiff"}))
def test_a_truncated_photo_says_so(kind, capfd):
    data = bytes(SAVED[kind]())
    for length in (40, len(data) // 2, len(data) * 3 // 4):
        with pytest.raises(Undecodable, match="truncated"):
            read(data[:length])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("scale", [0.1, 1])
@pytest.mark.parametrize("ending", [b"", b"\xff\xd9"])
@pytest.mark.parametrize("data", [JPEG, photo(NOISE, progressive=True)], ids=["plain", "scans"])
def test_a_cut_jpeg_is_an_error_and_not_half_grey(data, ending, scale):
    with pytest.raises(Undecodable, match="truncated"):
        read(data[: len(data) * 2 // 3] + ending, scale)


def test_a_corrupt_compressed_tiff_prints_nothing(capfd):
    data = bytearray(photo(NOISE, "TIFF", compression="tiff_lzw"))
    data[100:200] = b"\xff" * 100
    with pytest.raises(Undecodable, match="corrupt"):
        read(data)
    assert capfd.readouterr() == ("", "")


def test_a_heic_whose_metadata_has_a_damaged_name_is_read():
    """This one crashes the process in pi-heif 1.4."""
    exif = Image.Exif()
    exif[0x0112] = 1
    data = photo(UPRIGHT, "HEIF", exif=exif.tobytes())
    assert b"Exif" in data
    assert read(data.replace(b"Exif", b"E\xffif", 1)).shape == (64, 96, 3)


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG", "AVIF"])
def test_an_animation_is_refused_by_name(format):
    data = photo(UPRIGHT, format, save_all=True, append_images=[Image.fromarray(NOISE)])
    with pytest.raises(UnsupportedMedia, match="animated"):
        open_picture(data, LIMITS)


def test_too_many_pixels_are_refused_from_the_header():
    with pytest.raises(TooLarge, match="60000 x 60000"):
        open_picture(png_declaring(60000, 60000), LIMITS)
    with pytest.raises(TooLarge, match="96 x 64"):
        open_picture(JPEG, MediaLimits(max_pixels=96 * 64 - 1))
    assert open_picture(JPEG, MediaLimits(max_pixels=96 * 64)).width == 96


def test_a_heic_cannot_hide_a_large_picture_behind_a_small_header():
    data = bytearray(photo(quadrants(512, 512), "HEIF"))
    struct.pack_into(">II", data, data.index(b"ispe") + 8, 64, 64)
    with pytest.raises(Undecodable):
        open_picture(data, LIMITS)


@pytest.mark.parametrize("format", ["HEIF", "AVIF", "PNG"])
@pytest.mark.parametrize("transfer", [HLG, PQ])
def test_an_hdr_photo_looks_like_the_ordinary_one(transfer, format):
    pixels = read(hdr_photo(quadrants(96, 600), transfer, format))
    assert pixels.shape == (600, 96, 3)
    assert np.abs(corners(pixels) - COLOURS).max() <= 8


def test_a_jpeg_of_endless_scans_is_refused():
    data = photo(NOISE, progressive=True)[:-2]
    with pytest.raises(TooLarge, match="scans"):
        open_picture(data + data[data.rindex(b"\xff\xda") :] * 100 + b"\xff\xd9", LIMITS)
