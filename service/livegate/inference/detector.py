"""Finds faces with the bundle's detector."""

from pathlib import Path

from livegate.inference.bundle import DetectorSpec
from livegate.inference.runtime import Runtime
from livegate.vision.detection import faces_in, letterbox
from livegate.vision.geometry import Detection, Pixels

_ZOOMS = (1, 3)
_COMFORTABLE_SIDE = 26


class Detector:
    def __init__(self, runtime: Runtime, folder: Path, spec: DetectorSpec) -> None:
        self._min_confidence = spec.min_confidence
        self._sizes = [zoom * spec.size for zoom in _ZOOMS]
        shapes = [(size, size, 3) for size in self._sizes]
        self._network = runtime.load("detector", folder, spec.graph, shapes)

    @property
    def finest_size(self) -> int:
        """The longer side beyond which a picture tells the detector no more."""
        return self._sizes[-1]

    def find(self, picture: Pixels) -> list[Detection]:
        """The faces in an RGB picture, largest first.

        A quick look settles a picture with a sizeable face; any other gets a closer one.
        """
        found: list[Detection] = []
        for size in self._sizes:
            square, factor = letterbox(picture, size)
            faces = faces_in(self._network(square[None])[0][0], self._min_confidence)
            found = [face.scaled(1 / factor) for face in faces]
            if faces and faces[0].box.side >= _COMFORTABLE_SIDE:
                break
        return found
