"""Photos: Pillow reads every header, and the pixels of everything but plain JPEG."""

import ctypes
import io
import logging
import pkgutil
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import simplejpeg
from PIL import Image, _imaging

from livegate.errors import LivegateError, TooLarge, Undecodable, UnsupportedMedia
from livegate.media.cicp import ColourCodes
from livegate.media.formats import AVIF, HEIC, JPEG, PNG, TIFF, PhotoFormat
from livegate.media.icc import cmyk_to_srgb, to_srgb
from livegate.media.limits import MediaLimits, check_pixels
from livegate.media.picture import UPRIGHT, Orientation, Picture, Pixels, reduced

_ORIENTATION_TAG = 0x0112
_ORIENTATIONS = {
    2: Orientation(flip_x=True),
    3: Orientation(flip_x=True, flip_y=True),
    4: Orientation(flip_y=True),
    5: Orientation(transpose=True),
    6: Orientation(transpose=True, flip_x=True),
    7: Orientation(transpose=True, flip_x=True, flip_y=True),
    8: Orientation(transpose=True, flip_y=True),
}

# Each scan of a progressive JPEG is a pass over the whole picture. Encoders write about ten.
_MAX_SCANS = 100
_SCAN = re.compile(rb"\xff\xda\x00[\x08\x0a\x0c\x0e][\x01-\x04]")

# Pillow passes over these codes. An AVIF's first are its picture's; later ones are a gain map's.
_COLOUR_CODES = {
    AVIF: re.compile(rb"colrnclx\0(.)\0(.)", re.DOTALL),
    PNG: re.compile(rb"\0\0\0\x04cICP(.)(.)", re.DOTALL),
}
_HEADER_BYTES = 2**16

# Pillow reports damage and size in words that can quote the upload; our errors replace them.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.\w+ImagePlugin")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
logging.getLogger("PIL.TiffImagePlugin").setLevel(logging.CRITICAL)
# libtiff prints its errors, and Pillow has no switch for that. Windows builds hide the symbol.
with suppress(AttributeError, OSError):
    ctypes.CDLL(_imaging.__file__).TIFFSetErrorHandler(None)


def open_photo(data: bytes, format: PhotoFormat, limits: MediaLimits) -> Picture:
    reader = pkgutil.resolve_name(format.reader)
    with _decoding(format.name):
        image: Image.Image = reader(io.BytesIO(data))
        check_pixels(*image.size, limits.max_pixels)
        # Further pictures in these formats are pages, previews or depth maps, not motion.
        if format not in (TIFF, HEIC) and getattr(image, "is_animated", False):
            raise UnsupportedMedia(
                f"the file is an animated {format.name}; send a still photo or a video clip"
            )
        if image.info.get("progressive") and len(_SCAN.findall(data)) > _MAX_SCANS:
            raise TooLarge(f"the JPEG has more than {_MAX_SCANS} progressive scans")
        # A PNG's EXIF may follow its pixels, and a HEIC's true size may differ from its header's.
        if format in (PNG, HEIC):
            image.load()
            check_pixels(*image.size, limits.max_pixels)
        orientation = _orientation(image)
        pattern = _COLOUR_CODES.get(format)
        if found := pattern and pattern.search(data, 0, _HEADER_BYTES):
            image.info["nclx_profile"] = {  # As pillow-heif gives them.
                "color_primaries": ord(found[1]),
                "transfer_characteristics": ord(found[2]),
            }

    def decode(reduction: int) -> Pixels:
        with _decoding(format.name):
            return _decode_jpeg(data, image, reduction) if format is JPEG else _pixels(image)

    return Picture(image.size, decode, orientation)


def pillow_picture(image: Image.Image, limits: MediaLimits) -> Picture:
    """The caller's image is read at once, since it may be closed or changed afterwards."""
    check_pixels(*image.size, limits.max_pixels)
    if not image.width or not image.height:
        raise Undecodable("the image is empty")
    with _decoding("image"):
        pixels = _pixels(image)
        return Picture(image.size, lambda _: pixels, _orientation(image))


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    """Decoders raise all kinds of errors on damaged files, and their messages can quote them."""
    try:
        yield
    except LivegateError:
        raise
    except (Image.DecompressionBombError, MemoryError):
        raise TooLarge(f"the {name} is too large to decode") from None
    except Exception:
        raise Undecodable(f"the {name} is truncated or corrupt") from None


def _orientation(image: Image.Image) -> Orientation:
    if image.format == "TIFF":  # Pillow turns these itself.
        return UPRIGHT
    with suppress(Exception):  # Viewers show a picture with damaged EXIF as it is stored.
        return _ORIENTATIONS.get(image.getexif().get(_ORIENTATION_TAG, 1), UPRIGHT)
    return UPRIGHT


def _decode_jpeg(data: bytes, header: Image.Image, reduction: int) -> Pixels:
    """simplejpeg reports missing data, where OpenCV and Pillow can paint it grey."""
    width, height = reduced(header.size, reduction)
    try:
        pixels: Pixels = simplejpeg.decode_jpeg(
            data, "CMYK" if header.mode == "CMYK" else "RGB", min_width=width, min_height=height
        )
    except ValueError as error:
        if re.search("premature end|bad .* code|instead of RST", str(error), re.IGNORECASE):
            raise
        # It also refuses harmless quirks, such as the padding that webcams put between markers.
        return _pixels(header)
    if header.mode == "CMYK":  # Stored inverted, by Adobe's convention.
        inks = Image.fromarray(~pixels, "CMYK")
        return cmyk_to_srgb(inks, header.info.get("icc_profile"))
    return to_srgb(pixels, header.info.get("icc_profile"))


def _pixels(image: Image.Image) -> Pixels:
    """Any of Pillow's modes as 8-bit sRGB."""
    image.load()
    profile, nclx = image.info.get("icc_profile"), image.info.get("nclx_profile")
    if image.mode == "CMYK":
        return cmyk_to_srgb(image, profile)
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip.
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    elif image.mode == "F":
        image = image.point(lambda value: value * 255)
    elif image.has_transparency_data:  # What lies under transparent pixels is not in the picture.
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    pixels = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    codes = ColourCodes(nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else None
    if codes and (codes.hdr or not profile):
        return codes.to_srgb(pixels)
    return to_srgb(pixels, profile)
