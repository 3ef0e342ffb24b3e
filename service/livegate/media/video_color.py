"""A decoded video frame as 8-bit sRGB."""

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from livegate.errors import Undecodable
from livegate.media.cicp import ColourCodes
from livegate.media.picture import Pixels, reduced


def frame_to_rgb(
    frame: av.VideoFrame, size: tuple[int, int], reformatter: VideoReformatter, reduction: int
) -> Pixels:
    """(H, W, 3) RGB of `size`, reduced by at most `reduction`."""
    codes = ColourCodes(frame.color_primaries, frame.color_trc)
    hdr = codes.hdr
    # FFmpeg converts a plain 8-bit frame faster than it scales one.
    plain = frame.format.name in ("yuv420p", "yuvj420p") and size == (frame.width, frame.height)
    width, height = size if plain and not hdr else reduced(size, reduction)
    try:
        converted = reformatter.reformat(
            frame, width, height, "rgb48le" if hdr else "rgb24", interpolation="AREA", threads=1
        )
    except (av.FFmpegError, ValueError):
        raise Undecodable("the clip's colour format is corrupt or unknown") from None
    return codes.to_srgb(converted.to_ndarray().astype(np.uint16 if hdr else np.uint8, copy=False))
