"""A decoded video frame as 8-bit sRGB, with HDR tone-mapped so that it is not washed out."""

from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter
from numpy.typing import NDArray

from livegate.errors import Undecodable
from livegate.media.picture import Pixels, reduced

# From linear RGB with these primaries to BT.709's, which are sRGB's.
_TO_BT709: dict[int, NDArray[np.float64]] = {
    ColorPrimaries.BT2020: np.array(
        [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
    ),
    ColorPrimaries.SMPTE432: np.array(
        [[1.2249, -0.2249, 0.0], [-0.0421, 1.0421, 0.0], [-0.0196, -0.0786, 1.0983]]
    ),
}
_BT2020_LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]])
_HLG, _PQ = ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084
_WHITE_NITS = 203  # HDR's reference white (ITU-R BT.2408); it becomes 1.0 here.
_HLG_PEAK_NITS = 1000
_KNEE = 0.7
_STEPS_PER_WHITE = 16384


def frame_to_rgb(
    frame: av.VideoFrame, size: tuple[int, int], reformatter: VideoReformatter, reduction: int
) -> Pixels:
    """(H, W, 3) RGB of `size`, reduced by at most `reduction`."""
    hdr = frame.color_trc in (_HLG, _PQ)
    # FFmpeg converts a plain 8-bit frame faster than it scales one.
    plain = frame.format.name in ("yuv420p", "yuvj420p") and size == (frame.width, frame.height)
    width, height = size if plain and not hdr else reduced(size, reduction)
    try:
        converted = reformatter.reformat(
            frame, width, height, "rgb48le" if hdr else "rgb24", interpolation="AREA", threads=1
        )
    except (av.FFmpegError, ValueError):
        raise Undecodable("the clip's colour format is corrupt or unknown") from None
    pixels = converted.to_ndarray()
    if hdr:
        return _tone_map(pixels.astype(np.uint16, copy=False), frame)
    if (gamut := _TO_BT709.get(frame.color_primaries)) is not None:
        # Near grey, where skin is, the matrix holds for gamma-encoded values too.
        return np.asarray(cv2.transform(pixels, gamut))
    return pixels.astype(np.uint8, copy=False)


def _tone_map(signal: NDArray[np.uint16], frame: av.VideoFrame) -> Pixels:
    light = cv2.LUT(signal, _light_table(frame.color_trc))
    if frame.color_trc == _HLG:  # BT.2100's OOTF, with a system gamma of 1.2.
        gain = cv2.pow(cv2.transform(light, _BT2020_LUMINANCE), 0.2)
        light = cv2.multiply(light, cv2.merge([gain] * 3), scale=_HLG_PEAK_NITS / _WHITE_NITS)
    if frame.color_primaries != ColorPrimaries.BT709:
        gamut = _TO_BT709.get(frame.color_primaries, _TO_BT709[ColorPrimaries.BT2020])
        light = cv2.transform(light, gamut)
    steps = cv2.addWeighted(light, _STEPS_PER_WHITE, light, 0, 0, dtype=cv2.CV_16U)  # Saturates.
    return np.asarray(cv2.LUT(steps, _srgb_table()))


@cache
def _light_table(transfer: int) -> NDArray[np.float32]:
    """For each 16-bit signal, HLG's scene light or PQ's display light (BT.2100, tables 4 and 5)."""
    signal = np.linspace(0, 1, 2**16)
    if transfer == _HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, bright)
    else:
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        light = ratio ** (1 / 0.1593017578125) * 10000 / _WHITE_NITS
    return light.astype(np.float32)


@cache
def _srgb_table() -> Pixels:
    """For each step of light, its sRGB value. Highlights above the knee roll off smoothly."""
    light = np.arange(2**16) / _STEPS_PER_WHITE
    rolled = _KNEE + (1 - _KNEE) * np.tanh((light - _KNEE) / (1 - _KNEE))
    light = np.minimum(light, np.maximum(rolled, _KNEE))
    encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(np.round(encoded * 255), np.uint8)
