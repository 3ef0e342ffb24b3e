"""One frame as the models see it: its pixels, the face to judge, and what is wrong with it."""

from dataclasses import dataclass

from livegate.liveness.models import Models
from livegate.liveness.result import Box, Face, ReasonCode
from livegate.media import Picture
from livegate.vision.geometry import Detection, Pixels, Rect, halved
from livegate.vision.quality import Quality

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

    @property
    def face_count(self) -> int:
        return 1 + len(self.others)


def capture(picture: Picture, models: Models) -> Capture | None:
    """Find and assess the largest face, decoding no more pixels than the models can use."""
    detector, observer = models.detector, models.observer
    wanted_side = max(models.frame.wanted_side, _PORTRAIT_SIDE)

    def decode(scale: float) -> Pixels:
        with observer.timing("decode"):
            least = (max(1, scale * length) for length in (picture.width, picture.height))
            return halved(picture.rgb(min(1.0, scale)), *least)

    pixels = decode(detector.finest_size / max(picture.width, picture.height))
    with observer.timing("detect"):
        faces = detector.find(pixels)
    if not faces:
        return None
    full = faces[0].scaled(picture.width / pixels.shape[1])
    if faces[0].box.side < wanted_side and pixels.shape[1] < picture.width:
        pixels = decode(wanted_side / full.box.side)
    face = full.scaled(pixels.shape[1] / picture.width)
    others = tuple(other.box.scaled(face.box.side / faces[0].box.side) for other in faces[1:])
    with observer.timing("quality"):
        quality = Quality.of(pixels, face)
    rival = any(
        other.box.side >= _COMPARABLE_SIDE * faces[0].box.side
        and other.confidence >= _RIVAL_CONFIDENCE
        for other in faces[1:]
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
    return Capture(pixels, face, others, _shown(full, picture), faults)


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
