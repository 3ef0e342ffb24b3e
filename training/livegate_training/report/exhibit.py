"""Pictures and charts as data URIs, so that the page needs no other file."""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import matplotlib
from matplotlib.figure import Figure
from PIL import Image

from livegate.vision.geometry import Pixels

COLOURS = {"live": "#0072b2", "spoof": "#d55e00"}


@dataclass(frozen=True)
class Exhibit:
    uri: str
    caption: str

    @classmethod
    def of_chart(cls, chart: Figure, caption: str) -> Self:
        file = io.BytesIO()
        with warnings.catch_warnings():
            # The browser draws the text, so a letter that Matplotlib's font lacks still shows.
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            chart.savefig(file, format="svg", metadata={"Date": None})
        return cls(_uri(file, "svg+xml"), caption)

    @classmethod
    def of_frames(cls, frames: Sequence[Pixels], caption: str, frame_ms: float = 0) -> Self:
        """One RGB picture, or several as an animation."""
        first, *rest = map(Image.fromarray, frames)
        file = io.BytesIO()
        first.save(file, "WEBP", quality=90, save_all=True, append_images=rest, duration=frame_ms)
        return cls(_uri(file, "webp"), caption)


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    exhibits: Sequence[Exhibit] = ()


@contextmanager
def chart_style() -> Iterator[None]:
    """Among other things, a name with dollar signs stays a name and is not read as a formula."""
    with matplotlib.rc_context(
        {
            "text.parse_math": False,
            "svg.fonttype": "none",
            "svg.hashsalt": "livegate",
            "font.size": 9,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "figure.constrained_layout.use": True,
        }
    ):
        yield


def _uri(file: io.BytesIO, subtype: str) -> str:
    return f"data:image/{subtype};base64,{base64.b64encode(file.getvalue()).decode()}"
