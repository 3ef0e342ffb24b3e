"""Brings colours that ITU-T H.273's numbers describe to sRGB, so that HDR is not washed out."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from livegate.media.picture import Pixels

_BT709, _BT2020, _P3 = 1, 9, 12
_PQ, _HLG = 16, 18
# From linear RGB with these primaries to BT.709's, which are sRGB's.
_TO_BT709: dict[int, NDArray[np.float64]] = {
    _BT2020: np.array(
        [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
    ),
    _P3: np.array([[1.2249, -0.2249, 0.0], [-0.0421, 1.0421, 0.0], [-0.0196, -0.0786, 1.0983]]),
}
_BT2020_LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]])
_WHITE_NITS = 203  # HDR's reference white (ITU-R BT.2408); it becomes 1.0 here.
_HLG_PEAK_NITS = 1000
_KNEE = 0.7
_STEPS_PER_WHITE = 16384
_STRIP_ROWS = 256


@dataclass(frozen=True)
class ColourCodes:
    primaries: int
    transfer: int

    @property
    def hdr(self) -> bool:
        return self.transfer in (_HLG, _PQ)

    def to_srgb(self, signal: NDArray[np.uint8 | np.uint16]) -> Pixels:
        """Convert (H, W, 3) RGB, which may have 16 bits if it is HDR."""
        if self.hdr:  # In strips, since light takes floats.
            rows = range(0, len(signal), _STRIP_ROWS)
            return np.concatenate([self._tone_map(signal[y : y + _STRIP_ROWS]) for y in rows])
        if (gamut := _TO_BT709.get(self.primaries)) is not None:
            # Near grey, where skin is, the matrix holds for gamma-encoded values too.
            return np.asarray(cv2.transform(signal, gamut))
        return signal.astype(np.uint8, copy=False)

    def _tone_map(self, signal: NDArray[np.uint8 | np.uint16]) -> Pixels:
        light = cv2.LUT(signal, _light_table(self.transfer, 8 * signal.itemsize))
        if self.transfer == _HLG:  # BT.2100's OOTF, with a system gamma of 1.2.
            gain = cv2.pow(cv2.transform(light, _BT2020_LUMINANCE), 0.2)
            light = cv2.multiply(light, cv2.merge([gain] * 3), scale=_HLG_PEAK_NITS / _WHITE_NITS)
        if self.primaries != _BT709:
            light = cv2.transform(light, _TO_BT709.get(self.primaries, _TO_BT709[_BT2020]))
        # Unlike NumPy's, this conversion saturates.
        steps = cv2.addWeighted(light, _STEPS_PER_WHITE, light, 0, 0, dtype=cv2.CV_16U)
        return np.asarray(cv2.LUT(steps, _srgb_table()))


@cache
def _light_table(transfer: int, bits: int) -> NDArray[np.float32]:
    """For each signal, HLG's scene light or PQ's display light (BT.2100, tables 4 and 5)."""
    signal = np.linspace(0, 1, 2**bits)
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
