"""Reads a manifest's stills through the service's own decoder, and picks among recordings."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from livegate.errors import LivegateError
from livegate.media import Picture, open_picture
from livegate.vision.geometry import Pixels, resize
from livegate_training.data.manifest import Recording
from livegate_training.data.reading import LIMITS
from livegate_training.errors import DataError

_LONGEST_SIDE = 1024

Item = TypeVar("Item", bound=Recording)


def shrunk(picture: Picture, scale: float) -> Pixels:
    width, height = (max(1, round(length * scale)) for length in (picture.width, picture.height))
    return resize(picture.rgb(scale), width, height)


@lru_cache(maxsize=4096)
def read_still(path: Path) -> tuple[Pixels, float]:
    """Upright RGB, and its size as a share of the file's. The array is shared: do not change it."""
    try:
        picture = open_picture(path, LIMITS)
        scale = min(1.0, _LONGEST_SIDE / max(picture.width, picture.height))
        return shrunk(picture, scale), scale
    except LivegateError as error:
        raise DataError(f"{path}: {error}") from error


class Pool(Generic[Item]):
    """Picks recordings at random; by default each source weighs the root of its size."""

    def __init__(self, items: Sequence[Item], weights: Sequence[float] | None = None) -> None:
        counts = Counter(item.source for item in items)
        self._items = items
        self._cumulative = np.cumsum(weights or [counts[item.source] ** -0.5 for item in items])

    def __bool__(self) -> bool:
        return bool(self._items)

    def pick(self, rng: np.random.Generator) -> Item:
        index = np.searchsorted(self._cumulative, rng.random() * self._cumulative[-1])
        return self._items[int(index)]
