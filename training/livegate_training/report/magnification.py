"""Eulerian video magnification (Wu et al. 2012): a clip's small changes, made visible."""

from collections.abc import Iterable
from itertools import takewhile

import numpy as np
from scipy import ndimage, signal

from livegate.inference.detector import Detector
from livegate.media import Picture
from livegate.vision.geometry import Pixels
from livegate_training.report.exhibit import Exhibit
from livegate_training.report.faces import cut

FPS = 20
BAND_HZ = (0.7, 3.0)
GAIN = 5
EXPLANATION = (
    f"Changes between {BAND_HZ[0]:g} and {BAND_HZ[1]:g} Hz, amplified {GAIN} times, in a crop that "
    "is held still. Left to right: the clip, the magnified clip, and the middle column of each "
    "over time. A live face moves in parts; a print or a screen moves as one sheet. This view "
    "explains what the temporal model can see, and takes no part in the score."
)
_LONGEST_MS = 4000
_SCALE, _SIZE = 1.6, 128
_BLUR = 2.0


def magnify(frames: Pixels) -> Pixels:
    """(T, H, W, 3) frames at `FPS`, with each smoothed pixel's band of frequencies amplified."""
    smooth = ndimage.gaussian_filter(frames.astype(np.float32), (0, _BLUR, _BLUR, 0))
    band = signal.butter(2, BAND_HZ, "bandpass", fs=FPS, output="sos")
    change = signal.sosfiltfilt(band, smooth, axis=0, padtype="even", padlen=len(frames) - 1)
    return np.asarray(np.clip(frames + GAIN * change, 0, 255).round(), np.uint8)


def magnified(clip: Iterable[tuple[float, Picture]], detector: Detector, caption: str) -> Exhibit:
    """The clip's first seconds, cut round the largest face of its first frame."""
    times, crops, face = [], list[Pixels](), None
    for time_ms, frame in takewhile(lambda one: one[0] <= _LONGEST_MS, clip):
        if not crops:
            face = next((found.box for found in detector.find(frame.rgb())), None)
        times.append(time_ms)
        crops.append(cut(frame.rgb(), face, _SCALE, _SIZE))
    # The filter needs even steps, and a camera's are not.
    ticks = np.arange(times[0], times[-1] + 1, 1000 / FPS)
    plain = np.stack(crops)[np.interp(ticks, times, range(len(times))).round().astype(int)]
    amplified = magnify(plain)
    moments = np.linspace(0, len(plain) - 1, _SIZE).round().astype(int)
    slices = [video[moments, :, _SIZE // 2].swapaxes(0, 1) for video in (plain, amplified)]
    frames = [np.hstack([*pair, *slices]) for pair in zip(plain, amplified, strict=True)]
    return Exhibit.of_frames(frames, caption, 1000 / FPS)
