"""Clips through PyAV: measured from their packets first, then decoded frame by frame."""

import math
from collections.abc import Container, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

import av
import numpy as np
from av import AVRational
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from livegate.errors import TooLarge, Undecodable, UnsupportedMedia
from livegate.media.formats import AVI, ClipFormat
from livegate.media.limits import MediaLimits, check_pixels
from livegate.media.picture import UPRIGHT, Orientation, Picture
from livegate.media.video_color import frame_to_rgb

_CODECS = {
    "h264": "H.264",
    "hevc": "HEVC",
    "vp8": "VP8",
    "vp9": "VP9",
    "libdav1d": "AV1",
    "mjpeg": "MJPEG",
    "mpeg4": "MPEG-4",
    "h263": "H.263",
}
_UNTIMED_FRAME_MS = 1000 / 30
_MAX_STRETCH = 4
_MOST_REORDERED = 16


def check_video(file: BinaryIO, format: ClipFormat, limits: MediaLimits) -> dict[float, int]:
    """Count and time the packets without decoding them: a header may lie, or say nothing.

    It gives each frame's stamp by its time, if frames can be left out by their stamps.
    """
    with _open(file, format, limits) as (container, stream):
        count, first, last, stamps = 0, math.inf, -math.inf, []
        for packet in container.demux(stream):
            if not packet.size:
                continue
            count += 1
            if not packet.is_discard:
                stamps.append(packet.pts)
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                first, last = min(first, stamp), max(last, stamp)
            _check_length(count, (last - first) * float(stream.time_base or 0), limits)
        if not count:
            raise Undecodable("the clip has no frames: it is empty or truncated")
        # Only H.264 marks for certain the frames that no other frame is built from.
        if stream.codec_context.name != "h264" or format is AVI or not stream.time_base:
            return {}
        return _by_time(stamps, stream.time_base)


def _by_time(stamps: list[int | None], unit: AVRational) -> dict[float, int]:
    """Nothing if the clock stops or goes back by more than the reordering of frames explains."""
    places = {stamp: place for place, stamp in enumerate(stamps) if stamp is not None}
    shown = sorted(places)
    if len(shown) < len(stamps) or any(
        abs(places[stamp] - place) > _MOST_REORDERED for place, stamp in enumerate(shown)
    ):
        return {}
    return {_in_ms(stamp, unit) - _in_ms(shown[0], unit): stamp for stamp in shown}


def _in_ms(stamp: int | None, unit: AVRational | None) -> float:
    return float(stamp * unit * 1000) if stamp and unit else 0.0


def decode_video(
    file: BinaryIO, format: ClipFormat, limits: MediaLimits, spare: Container[int]
) -> Generator[tuple[float, Picture], None, None]:
    """Frames whose stamps are `spare` are left out, unless others are built from them."""
    with _open(file, format, limits) as (container, stream):
        reformatter = VideoReformatter()
        orientation = None
        frames = _timed(_decoded(container, stream, spare), format)
        for count, (time_ms, frame) in enumerate(frames, start=1):
            _check_length(count, 0, limits)  # One packet can hold many frames.
            if frame.is_corrupt:
                raise Undecodable(f"the clip is corrupt at {time_ms / 1000:.1f} s")
            orientation = orientation or _orientation(frame)
            size = _display_size(frame, stream)
            check_pixels(*size, _max_pixels(limits))
            decode = partial(frame_to_rgb, frame, size, reformatter)
            yield time_ms, Picture(size, decode, orientation)
        if orientation is None:
            raise Undecodable("the clip is corrupt: none of its frames can be decoded")


def _decoded(
    container: InputContainer, stream: av.VideoStream, spare: Container[int]
) -> Iterator[av.VideoFrame]:
    for packet in container.demux(stream):
        stream.codec_context.skip_frame = "NONREF" if packet.pts in spare else "DEFAULT"
        yield from stream.decode(packet)


@contextmanager
def _open(
    file: BinaryIO, format: ClipFormat, limits: MediaLimits
) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    # One demuxer and no protocol, so nothing else can be opened; no codec while probing, so
    # nothing is decoded before its size is checked.
    sealed = {"format_whitelist": format.demuxer, "protocol_whitelist": "", "codec_whitelist": ""}
    try:
        with av.open(file, "r", format=format.demuxer, container_options=sealed) as container:
            stream = _video_stream(container)
            codec = stream.codec_context
            check_pixels(codec.width, codec.height, _max_pixels(limits))
            # FFmpeg counts the padding of rows too; the exact check is made on each frame.
            codec.options = {"max_pixels": str(min(2 * _max_pixels(limits) + 2**16, 2**31 - 1))}
            codec.thread_count = 1
            yield container, stream
    except (av.FFmpegError, OSError, ValueError, OverflowError):
        raise Undecodable(f"the {format.name} clip is truncated or corrupt") from None


def _video_stream(container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if stream.disposition & Disposition.attached_pic:  # A song's cover.
            continue
        if stream.codec_context is None or stream.codec_context.name not in _CODECS:
            raise UnsupportedMedia(f"the clip's codec is none of {', '.join(_CODECS.values())}")
        return stream
    if container.streams.audio:
        raise UnsupportedMedia("the file is audio only: it has no video track")
    raise Undecodable("the clip has no video track: it is truncated or corrupt")


def _max_pixels(limits: MediaLimits) -> int:
    return min(limits.max_pixels, limits.max_clip_pixels)


def _check_length(frames: int, seconds: float, limits: MediaLimits) -> None:
    if seconds > limits.max_clip_seconds:
        raise TooLarge(f"the clip is longer than the limit of {limits.max_clip_seconds:g} s")
    if frames > limits.max_clip_frames:
        raise TooLarge(f"the clip is longer than the limit of {limits.max_clip_frames} frames")


def _timed(
    frames: Iterator[av.VideoFrame], format: ClipFormat
) -> Iterator[tuple[float, av.VideoFrame]]:
    """Times from 0. A clock that stops or goes back is carried on, so that it hides no frame."""
    offset_ms, last_ms = None, -_UNTIMED_FRAME_MS
    for frame in frames:
        stamp = frame.dts if format is AVI else frame.pts  # AVI stores no presentation times.
        stamp_ms = _in_ms(stamp, frame.time_base)
        if offset_ms is None or stamp_ms + offset_ms <= last_ms:
            offset_ms = last_ms + _UNTIMED_FRAME_MS - stamp_ms
        last_ms = stamp_ms + offset_ms
        yield last_ms, frame


def _orientation(frame: av.VideoFrame) -> Orientation:
    """The nearest right angle and mirroring of the display matrix; `frame.rotation` has no mirror.

    The matrix sends (x, y) to (a x + c y, b x + d y).
    """
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return UPRIGHT
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(b) > abs(a):
        return Orientation(transpose=True, flip_x=c < 0, flip_y=b < 0)
    return Orientation(flip_x=a < 0, flip_y=d < 0)


def _display_size(frame: av.VideoFrame, stream: av.VideoStream) -> tuple[int, int]:
    """The size in square pixels, stretching one side so that no detail is lost."""
    aspect = float(stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1)
    if not 1 / _MAX_STRETCH <= aspect <= _MAX_STRETCH:
        aspect = 1
    return round(frame.width * max(aspect, 1)), round(frame.height / min(aspect, 1))
