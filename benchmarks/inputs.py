"""The pictures and clips that are timed, made from the corpus."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from livegate.media import MediaLimits, open_picture
from livegate.vision.geometry import Pixels
from livegate_training.data.manifest import Manifest, Recording
from livegate_training.data.reading import clip_frames
from livegate_training.metrics import pooled_source

Frames = list[tuple[float, bytes]]
"""(time_ms, JPEG) pairs."""

FPS = 30
VGA, FULL_HD, TWELVE_MP = (640, 480), (1920, 1080), (3024, 4032)


@dataclass(frozen=True)
class Sample:
    """One capture, as a file and as the frames that a stream would send of it."""

    name: str
    file: bytes
    frames: Frames


def jpeg(pixels: Pixels, quality: int = 85) -> bytes:
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _photo(name: str, file: bytes) -> Sample:
    return Sample(name, file, [(0.0, file)])


def _h264(pictures: Iterable[Pixels], size: tuple[int, int]) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=FPS, options={"preset": "superfast"})
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.width, stream.codec_context.height = size
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    return file.getvalue()


def _filling(picture: Pixels, size: tuple[int, int]) -> Pixels:
    """The middle rows of a picture, scaled to a size that is at least as wide in shape."""
    cut = max(0, picture.shape[0] - picture.shape[1] * size[1] // size[0]) // 2
    return np.asarray(cv2.resize(picture[cut : picture.shape[0] - cut], size))


class Inputs:
    def __init__(self, corpus: Path) -> None:
        self.corpus = corpus
        self.manifest = Manifest.open(corpus)

    @cached_property
    def webcam_stills(self) -> list[bytes]:
        """Every VGA webcam still of `test`, live and attack."""
        paths = (
            self.corpus / still.path
            for still in self.manifest.stills
            if still.split == "test" and pooled_source(still.source) == "webcam"
        )
        files = (path.read_bytes() for path in paths)
        return [file for file in files if Image.open(io.BytesIO(file)).size == VGA]

    @cached_property
    def vga(self) -> Sample:
        return _photo("VGA frame", self.webcam_stills[0])

    @cached_property
    def large_photo(self) -> Sample:
        """A phone's 7 MP selfie, enlarged."""
        selfie = open_picture(self.corpus / "originals/live-7mp.jpg", MediaLimits()).rgb()
        return _photo("12 MP photo", jpeg(np.asarray(cv2.resize(selfie, TWELVE_MP)), quality=92))

    def _there_and_back(
        self, recording: Recording, size: tuple[int, int], fps: int
    ) -> list[Pixels]:
        """Two seconds that can repeat with no jump: the first second, then the same backwards."""
        frames = [(at, it.rgb().copy()) for at, it in clip_frames(self.manifest.file(recording))]
        times = np.array([time_ms for time_ms, _ in frames])
        nearest = (np.abs(times - 1000 * tick / fps).argmin() for tick in range(fps + 1))
        forwards = [_filling(frames[index][1], size) for index in nearest]
        return forwards + forwards[-2:0:-1]

    def visitors(self, fps: int) -> list[list[bytes]]:
        """Each webcam clip of `test`, live or attack, as VGA JPEGs that can repeat."""
        clips = (
            c
            for c in self.manifest.clips
            if c.split == "test" and pooled_source(c.source) == "webcam"
        )
        return [[jpeg(it) for it in self._there_and_back(clip, VGA, fps)] for clip in clips]

    def clip(self, seconds: int, size: tuple[int, int] = VGA) -> Sample:
        """Two seconds of a live recording at 30 fps, repeated for as long as is needed."""
        first = next(it for it in self.manifest.clips if (it.split, it.label) == ("test", "live"))
        loop, count = self._there_and_back(first, size, FPS), seconds * FPS
        jpegs = islice(cycle([jpeg(picture) for picture in loop]), count)
        frames = [(index * 1000 / FPS, frame) for index, frame in enumerate(jpegs)]
        name = f"{seconds} s {'VGA' if size == VGA else f'{size[1]}p'} clip"
        return Sample(name, _h264(islice(cycle(loop), count), size), frames)
