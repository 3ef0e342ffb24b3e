"""Tell a file's format from its first bytes; no decoder sees a file that is not its own."""

import re
from dataclasses import dataclass

from livegate.errors import Undecodable, UnsupportedMedia

HEAD_BYTES = 256


@dataclass(frozen=True)
class PhotoFormat:
    name: str
    reader: str
    """Pillow's class for it, imported on first use."""


@dataclass(frozen=True)
class ClipFormat:
    name: str
    demuxer: str


JPEG = PhotoFormat("JPEG", "PIL.JpegImagePlugin:JpegImageFile")
PNG = PhotoFormat("PNG", "PIL.PngImagePlugin:PngImageFile")
TIFF = PhotoFormat("TIFF", "PIL.TiffImagePlugin:TiffImageFile")
HEIC = PhotoFormat("HEIC", "pillow_heif:HeifImageFile")
AVIF = PhotoFormat("AVIF", "PIL.AvifImagePlugin:AvifImageFile")
MP4 = ClipFormat("MP4 or MOV", "mov")
MATROSKA = ClipFormat("WebM or MKV", "matroska")
AVI = ClipFormat("AVI", "avi")

# The first match wins. A string names a kind of file that is often sent by mistake.
_SIGNATURES: dict[bytes, PhotoFormat | ClipFormat | str] = {
    rb"\xff\xd8\xff": JPEG,
    rb"\x89PNG": PNG,
    rb"RIFF....WEBP": PhotoFormat("WebP", "PIL.WebPImagePlugin:WebPImageFile"),
    rb"GIF8[79]a": PhotoFormat("GIF", "PIL.GifImagePlugin:GifImageFile"),
    rb"BM.{12}.\0\0\0": PhotoFormat("BMP", "PIL.BmpImagePlugin:BmpImageFile"),
    rb"II[*+]\0|MM\0[*+]": TIFF,
    rb"....ftyp(....){0,8}avi[fs]": AVIF,
    rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)": HEIC,
    rb"....(ftyp|moov|mdat|wide\0|free\0|skip\0)": MP4,
    rb"\x1a\x45\xdf\xa3": MATROSKA,
    rb"RIFF....AVI ": AVI,
    rb"(\xef\xbb\xbf)?\s*(#EXTM3U|ffconcat|\[playlist\]|.*<MPD)": "a playlist",
    rb"RIFF....WAVE|ID3|fLaC|#!AMR|\xff[\xf1\xf3\xf9\xfb]": "audio only",
    rb"OggS": "an Ogg file",
    rb"%PDF": "a PDF document",
    rb"PK\x03\x04": "a ZIP archive",
    rb"\xff\x0a|\0\0\0\x0cJXL ": "a JPEG XL picture",
    rb"data:|/9j/|iVBORw0K": "base64 text",
    rb"https?://": "a URL, which is never fetched",
    rb"(\xef\xbb\xbf)?\s*<": "HTML, SVG or XML text",
}
_PATTERNS = [(re.compile(pattern, re.DOTALL), kind) for pattern, kind in _SIGNATURES.items()]
_ADVICE = (
    "send a photo (JPEG, PNG, HEIC, AVIF, WebP, TIFF, BMP, GIF) "
    "or a clip (MP4, MOV, 3GP, WebM, MKV, AVI)"
)


def identify(head: bytes) -> PhotoFormat | ClipFormat:
    if not head:
        raise Undecodable("the file is empty")
    kind = next((kind for pattern, kind in _PATTERNS if pattern.match(head)), "in no known format")
    if isinstance(kind, str):
        raise UnsupportedMedia(f"the file is {kind}; {_ADVICE}")
    return kind
