"""Checks on a clip's structure that FFmpeg does not make.

It plays what is left of a cut file, and indexes as many samples as an MP4 claims to have.
"""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

from livegate.errors import TooLarge, Undecodable
from livegate.media.formats import AVI, MATROSKA, MP4, ClipFormat

_SEGMENT = b"\x18\x53\x80\x67"
_PARENT_BOXES = {b"moov", b"trak", b"mdia", b"minf", b"stbl", b"moof", b"traf"}
_COUNT_OFFSETS = {b"stsz": 8, b"stz2": 8, b"trun": 4}
_MAX_BOXES = 100_000
_MAX_SAMPLES = 8_000_000  # Uncompressed sound has 48,000 a second.


def check_container(file: BinaryIO, format: ClipFormat) -> None:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    declared = {MP4: _mp4_size, MATROSKA: _matroska_size, AVI: _avi_size}[format](file, size)
    if declared > size:
        raise Undecodable(f"the {format.name} clip is truncated: its end is missing")
    if format is MP4 and (samples := _mp4_samples(file, size)) > min(size, _MAX_SAMPLES):
        raise TooLarge(f"the clip is too long: it declares {samples:,} video and sound samples")


def _avi_size(file: BinaryIO, size: int) -> int:
    length = int.from_bytes(file.read(8)[4:], "little")
    return size if length == 0xFFFFFFFF else length + 8


def _matroska_size(file: BinaryIO, size: int) -> int:
    """Where the segment ends. A browser's recording does not say, and is taken as it is."""
    head = file.read(256)
    start = head.find(_SEGMENT) + len(_SEGMENT)
    if not len(_SEGMENT) <= start < len(head):
        return size
    width = 9 - head[start].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(head[start : start + width]) & unknown
    return size if length == unknown else start + width + length


def _mp4_size(file: BinaryIO, size: int) -> int:
    ends = (end for kind, end in _boxes(file, size) if kind in (b"moov", b"moof", b"mdat"))
    return max(ends, default=size)


def _mp4_samples(file: BinaryIO, size: int) -> int:
    return sum(
        int.from_bytes(file.read(_COUNT_OFFSETS[kind] + 4)[-4:])
        for kind, _ in _boxes(file, size)
        if kind in _COUNT_OFFSETS
    )


def _boxes(file: BinaryIO, size: int) -> Iterator[tuple[bytes, int]]:
    """Each box's type and end, parents before children, with the file at the box's content."""
    position = 0
    for _ in range(_MAX_BOXES):
        if position + 8 > size:
            return
        file.seek(position)
        length, kind = struct.unpack(">I4s", file.read(8))
        if length == 1:
            length = int.from_bytes(file.read(8))
        content, end = file.tell(), position + length if length else size
        yield kind, end
        position = content if kind in _PARENT_BOXES else max(end, content)
    raise TooLarge(f"the clip is made of more than {_MAX_BOXES:,} parts")
