"""One frame as the models see it: its pixels, the face to judge, and what is wrong with it."""

from dataclasses import dataclass

from livegate.liveness.models import Models
from livegate.liveness.result import Box, Face, ReasonCode
from livegate.media import Picture
from livegate.vision.geometry import Detection, Pixels, Rect, halved
from livegate.vision.quality import Quality
from livegate.vision.tracking import shift_of

_SMALLEST_SIDE = 48
_COMPARABLE_SIDE = 0.5
_RIVAL_CONFIDENCE = 0.6  # A hand or a collar can reach the detector's own, lower bar.
_PORTRAIT_SIDE = 112  # What face matchers take, should the caller want the best frame.


@dataclass(frozen=True, eq=False)
class Capture:
    """`pixels` may be smaller than the picture; `face` and `others` are in their coordinates."""

    pixels: Pixels
    face: Detection
    others: tuple[Rect, ...]
    shown: Face
    faults: tuple[ReasonCode, ...]
    scale: float
    """What the picture was asked to decode at."""
    detected: bool
    """False if the face was followed from an earlier frame, so that none other was looked for."""

    @property
    def face_count(self) -> int:
        return 1 + len(self.others)


def capture(picture: Picture, models: Models) -> Capture | None:
    """Find and assess the largest face, decoding no more pixels than the models can use."""
    wanted_side = max(models.frame.wanted_side, _PORTRAIT_SIDE)
    scale = models.detector.finest_size / max(picture.width, picture.height)
    pixels = _decoded(picture, scale, models)
    with models.observer.timing("detect"):
        faces = models.detector.find(pixels)
    if not faces:
        return None
    width, side = pixels.shape[1], faces[0].box.side
    if side < wanted_side and width < picture.width:
        scale = wanted_side / side * width / picture.width
        pixels = _decoded(picture, scale, models)
        faces = [face.scaled(pixels.shape[1] / width) for face in faces]
    return _assessed(picture, pixels, faces, models, scale, detected=True)


def follow(picture: Picture, models: Models, known: Capture) -> Capture | None:
    """Assess a lone face with no detector, if it and its scene look as they did in `known`."""
    if known.others:
        return None
    pixels = _decoded(picture, known.scale, models)
    if pixels.shape != known.pixels.shape:
        return None
    with models.observer.timing("detect"):
        shift = shift_of(known.face.box, known.pixels, pixels)
    if shift is None:
        return None
    faces = [known.face.moved(*shift)]
    return _assessed(picture, pixels, faces, models, known.scale, detected=False)


def _decoded(picture: Picture, scale: float, models: Models) -> Pixels:
    with models.observer.timing("decode"):
        least = (max(1, scale * length) for length in (picture.width, picture.height))
        return halved(picture.rgb(min(1.0, scale)), *least)


def _assessed(
    picture: Picture,
    pixels: Pixels,
    faces: list[Detection],
    models: Models,
    scale: float,
    detected: bool,
) -> Capture:
    face, *others = faces
    full = face.scaled(picture.width / pixels.shape[1])
    with models.observer.timing("quality"):
        quality = Quality.of(pixels, face)
    rival = any(
        other.box.side >= _COMPARABLE_SIDE * face.box.side and other.confidence >= _RIVAL_CONFIDENCE
        for other in others
    )
    checks = {
        ReasonCode.MULTIPLE_FACES: rival,
        ReasonCode.FACE_TOO_SMALL: full.box.side < _SMALLEST_SIDE,
        ReasonCode.FACE_TOO_CLOSE: quality.fill > 1.3,
        ReasonCode.FACE_CUT_OFF: not quality.inside,
        ReasonCode.FACE_TURNED: quality.turn > 0.8,
        ReasonCode.TOO_DARK: quality.highlight < 35,
        ReasonCode.TOO_BRIGHT: quality.clipped > 0.6,
        ReasonCode.BLURRY: quality.sharpness < 0.41 and full.box.side >= _SMALLEST_SIDE,
        ReasonCode.NO_COLOR: quality.colour <= 2,
    }
    faults = tuple(code for code, failed in checks.items() if failed)
    boxes = tuple(other.box for other in others)
    return Capture(pixels, face, boxes, _shown(full, picture), faults, scale, detected)


def _shown(face: Detection, picture: Picture) -> Face:
    """The face in whole pixels, with its box cut to the picture."""
    box = face.box
    left, right = (min(max(round(x), 0), picture.width) for x in (box.x, box.x + box.width))
    top, bottom = (min(max(round(y), 0), picture.height) for y in (box.y, box.y + box.height))
    return Face(
        box=Box(x=left, y=top, width=right - left, height=bottom - top),
        landmarks=tuple((round(x), round(y)) for x, y in face.landmarks.tolist()),
        confidence=round(face.confidence, 3),
    )
