"""Open whatever a caller hands over; the content decides whether it is a photo or a clip."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from livegate.errors import BadRequest, TooLarge, UnsupportedMedia
from livegate.media.clip import Clip
from livegate.media.formats import HEAD_BYTES, PhotoFormat, identify
from livegate.media.image import open_photo, pillow_picture
from livegate.media.limits import MediaLimits
from livegate.media.picture import Picture
from livegate.media.raw import array_picture

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

Source: TypeAlias = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | NDArray[Any] | Picture
)

_LONGEST_QUOTED_PATH = 255


def open_media(source: Source, limits: MediaLimits) -> Picture | Clip:
    """Read the header and check the limits. Pixels are decoded when they are asked for."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, np.ndarray):
        return array_picture(source, limits)
    if isinstance(source, Image.Image):
        return pillow_picture(source, limits)
    if isinstance(source, bytes | bytearray | memoryview):
        return _open_buffer(source, limits)
    if isinstance(source, str | os.PathLike):
        return _open_path(Path(source), limits)
    raise BadRequest(
        f"expected a path, bytes, a PIL image or an RGB array, not {type(source).__name__}"
    )


def open_picture(source: Source, limits: MediaLimits) -> Picture:
    media = open_media(source, limits)
    if isinstance(media, Clip):
        raise UnsupportedMedia("a frame must be one picture, not a clip")
    return media


def _open_buffer(data: bytes | bytearray | memoryview, limits: MediaLimits) -> Picture | Clip:
    view = memoryview(data)
    view = view.cast("B") if view.c_contiguous and view.nbytes else memoryview(bytes(view))
    _check_bytes(len(view), limits)
    format = identify(bytes(view[:HEAD_BYTES]))
    if isinstance(format, PhotoFormat):
        return open_photo(bytes(data), format, limits)
    return Clip(lambda: cast(BinaryIO, io.BufferedReader(_BufferFile(view))), format, limits)


def _open_path(path: Path, limits: MediaLimits) -> Picture | Clip:
    try:
        with path.open("rb") as file:
            if not path.is_file():  # A pipe has no size and can be read only once.
                return _open_buffer(file.read(limits.max_bytes + 1), limits)
            _check_bytes(path.stat().st_size, limits)
            format = identify(file.read(HEAD_BYTES))
        if isinstance(format, PhotoFormat):
            return open_photo(path.read_bytes(), format, limits)
        return Clip(lambda: path.open("rb"), format, limits)
    except (OSError, ValueError) as error:
        # A very long "path" is most likely a picture in base64, which must not be quoted.
        name = repr(str(path)) if len(str(path)) <= _LONGEST_QUOTED_PATH else "the path"
        cause = getattr(error, "strerror", None) or "not a valid path"
        raise BadRequest(f"cannot read {name}: {cause.lower()}") from None


def _check_bytes(size: int, limits: MediaLimits) -> None:
    if size > limits.max_bytes:
        raise TooLarge(f"the file is larger than the limit of {limits.max_bytes:,} bytes")


class _BufferFile(io.RawIOBase):
    """A file over a buffer. `io.BytesIO` would copy a clip that is not `bytes`."""

    def __init__(self, view: memoryview) -> None:
        self._view = view
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = max(0, offset + (0, self._position, len(self._view))[whence])
        return self._position

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        target = memoryview(buffer)
        part = self._view[self._position : self._position + len(target)]
        target[: len(part)] = part
        self._position += len(part)
        return len(part)
