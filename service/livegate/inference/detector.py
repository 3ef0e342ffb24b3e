"""Finds faces with the bundle's detector."""

from dataclasses import replace
from pathlib import Path

from livegate.inference.bundle import DetectorSpec
from livegate.inference.runtime import Runtime
from livegate.vision.detection import faces_in, letterbox
from livegate.vision.geometry import Detection, Pixels, cut, square_around

_ZOOMS = (1, 3)
# In the network's pixels: a face that needs no finer pass, and one that needs no second look.
_COMFORTABLE_SIDE, _PRECISE_SIDE = 26, 36
_DOUBTFUL, _SURE = 0.25, 0.75
_MOST_SECOND_LOOKS = 6
_SECOND_LOOK_SCALE = 2.6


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

        A quick pass settles a picture with a sizeable face; any other gets a finer one too.
        """
        found: list[Detection] = []
        for size in self._sizes:
            candidates = [
                candidate
                for candidate in self._candidates(picture, size)
                if not any(candidate.box.same_face(face.box) for face in found)
            ]
            pixel = max(picture.shape[:2]) / size
            doubtful = [
                c for c in candidates if c.confidence < _SURE or c.box.side < _PRECISE_SIDE * pixel
            ][:_MOST_SECOND_LOOKS]
            looked = (self._second_look(picture, c) if c in doubtful else c for c in candidates)
            for face in sorted(looked, key=lambda face: -face.confidence):
                new = not any(face.box.same_face(other.box) for other in found)
                if new and face.confidence >= self._min_confidence:
                    found.append(face)
            found.sort(key=lambda face: -face.box.side)
            if found and found[0].box.side >= _COMFORTABLE_SIDE * pixel:
                break
        return found

    def _candidates(self, picture: Pixels, size: int) -> list[Detection]:
        square, factor = letterbox(picture, size)
        faces = faces_in(self._network(square[None])[0][0], _DOUBTFUL)
        return [face.scaled(1 / factor) for face in faces]

    def _second_look(self, picture: Pixels, candidate: Detection) -> Detection:
        """Detect again close up, where a face is plain and a look-alike is not."""
        square = square_around(candidate.box, _SECOND_LOOK_SCALE, *picture.shape[1::-1])
        for face in self._candidates(cut(picture, square), self._sizes[0]):
            face = face.moved(square.x, square.y)
            if face.box.iou(candidate.box) >= 0.3:
                return replace(face, confidence=(2 * face.confidence + candidate.confidence) / 3)
        return replace(candidate, confidence=0.0)
