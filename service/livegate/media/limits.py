"""How large an input may be; every limit is checked before the work that it bounds."""

from dataclasses import dataclass

from livegate.errors import TooLarge


@dataclass(frozen=True)
class MediaLimits:
    """The defaults admit a 64 MP photo and a 30 s clip in 4K at 60 fps and 100 Mbit/s."""

    max_bytes: int = 400 * 2**20
    max_pixels: int = 65_000_000
    max_clip_pixels: int = 4096 * 3072
    max_clip_seconds: float = 60.0
    max_clip_frames: int = 3700
    max_burst_frames: int = 100


def check_pixels(width: int, height: int, limit: int) -> None:
    if width * height > limit:
        raise TooLarge(f"the picture has {width} x {height} pixels; the limit is {limit:,}")
