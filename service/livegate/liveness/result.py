"""What a check or a session answers; these models are also the JSON of the HTTP API."""

from base64 import b64encode
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, PlainSerializer

from livegate.inference.bundle import Security

Verdict = Literal["live", "spoof", "retry"]
# Standard base64 in JSON; pydantic's own is the URL-safe kind, which a data URI cannot hold.
Encoded = Annotated[
    bytes, PlainSerializer(lambda data: b64encode(data).decode(), str, when_used="json")
]


class ReasonCode(StrEnum):
    NO_FACE = "no_face"
    MULTIPLE_FACES = "multiple_faces"
    FACE_TOO_SMALL = "face_too_small"
    FACE_TOO_CLOSE = "face_too_close"
    FACE_CUT_OFF = "face_cut_off"
    FACE_TURNED = "face_turned"
    TOO_DARK = "too_dark"
    TOO_BRIGHT = "too_bright"
    BLURRY = "blurry"
    NO_COLOR = "no_color"
    NOT_ENOUGH_FRAMES = "not_enough_frames"
    TRACK_LOST = "track_lost"
    FROZEN_FRAMES = "frozen_frames"


_MESSAGES = {
    ReasonCode.NO_FACE: "Look at the camera",
    ReasonCode.MULTIPLE_FACES: "Only one person at a time",
    ReasonCode.FACE_TOO_SMALL: "Move closer",
    ReasonCode.FACE_TOO_CLOSE: "Move back a little",
    ReasonCode.FACE_CUT_OFF: "Move to the centre of the picture",
    ReasonCode.FACE_TURNED: "Face the camera",
    ReasonCode.TOO_DARK: "Find more light",
    ReasonCode.TOO_BRIGHT: "Move out of the bright light",
    ReasonCode.BLURRY: "The picture is blurred: hold still",
    ReasonCode.NO_COLOR: "The picture is black and white: use a colour camera",
    ReasonCode.NOT_ENOUGH_FRAMES: "Keep looking at the camera for a second",
    ReasonCode.TRACK_LOST: "Stay in view from start to finish",
    ReasonCode.FROZEN_FRAMES: "The video seems frozen: use a live camera",
}


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, val_json_bytes="base64")


class Reason(_Value):
    """Why a capture cannot be judged, with a message that a kiosk can show."""

    code: ReasonCode
    message: str

    @classmethod
    def of(cls, code: ReasonCode) -> Self:
        return cls(code=code, message=_MESSAGES[code])


class Box(_Value):
    """Pixels of the upright picture."""

    x: int
    y: int
    width: int
    height: int


class Face(_Value):
    """Landmarks are the eyes, the nose and the mouth's corners, the picture's left first."""

    box: Box
    landmarks: tuple[tuple[int, int], ...]
    confidence: float


class Signals(_Value):
    """Each map's norm over that of a typical live face: near 1 if live, near 0 for an attack."""

    lbp: float | None = None
    depth: float | None = None
    temporal: float | None = None


class Media(_Value):
    kind: Literal["image", "burst", "video", "stream"]
    width: int
    height: int
    frames_analyzed: int


class Interval(_Value):
    """The stretch of one continuous track that the verdict covers, in the frames' own times."""

    start_ms: float
    end_ms: float


class ModelName(_Value):
    name: str
    version: str


class Maps(_Value):
    """The models' maps as grey PNGs; black is zero."""

    lbp: Encoded
    depth: Encoded
    temporal: Encoded | None = None


class Result(_Value):
    """The answer to one check or session. Only `live` lets anyone in."""

    request_id: str
    verdict: Verdict
    score: float | None
    threshold: float
    security: Security
    reasons: tuple[Reason, ...]
    face: Face | None
    face_count: int
    signals: Signals
    media: Media
    interval: Interval | None = None
    model: ModelName
    elapsed_ms: float
    maps: Maps | None = None
    best_frame: Encoded | None = None


class Update(_Value):
    """A session's state after one frame. A frame that was not `analyzed` repeats the last state."""

    time_ms: float
    analyzed: bool
    face: Face | None
    reasons: tuple[Reason, ...]
    progress: float
    done: bool
