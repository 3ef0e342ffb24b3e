"""The pictures that a result can carry: the models' maps, and the judged face."""

import cv2
import numpy as np

from livegate.inference.frame import FrameScore
from livegate.inference.temporal import TemporalScore
from livegate.liveness.capture import Capture
from livegate.liveness.result import Maps
from livegate.vision.geometry import Floats, cut, square_around

_PORTRAIT_SCALE = 1.8
_PANEL = 256


def _png(values: Floats) -> bytes:
    return cv2.imencode(".png", (np.abs(values) * 255).clip(0, 255).astype(np.uint8))[1].tobytes()


def maps_of(frame: FrameScore, temporal: TemporalScore | None) -> Maps:
    return Maps(
        lbp=_png(frame.newest.lbp_map),
        depth=_png(frame.newest.depth_map),
        temporal=_png(temporal.map) if temporal else None,
    )


def sheet(maps: Maps) -> bytes:
    """One PNG with the maps side by side, each under its name."""
    panels = []
    for name, data in maps:
        if data is not None:
            values = np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE))
            panel = cv2.resize(values, (_PANEL, _PANEL), interpolation=cv2.INTER_NEAREST)
            panel = cv2.copyMakeBorder(panel, 32, 4, 4, 4, cv2.BORDER_CONSTANT, value=(255,))
            panels.append(cv2.putText(panel, name, (6, 23), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (0,)))
    return cv2.imencode(".png", np.hstack(panels))[1].tobytes()


def portrait(capture: Capture) -> bytes:
    """A JPEG round the judged face, with any other face blanked, so a matcher can find no other."""
    picture = cv2.cvtColor(capture.pixels, cv2.COLOR_RGB2BGR)
    for box in capture.others:
        corners = (round(box.x), round(box.y), round(box.width), round(box.height))
        cv2.rectangle(picture, corners, (128, 128, 128), cv2.FILLED)
    square = square_around(capture.face.box, _PORTRAIT_SCALE, picture.shape[1], picture.shape[0])
    quality = [cv2.IMWRITE_JPEG_QUALITY, 92]
    return cv2.imencode(".jpg", cut(np.asarray(picture), square), quality)[1].tobytes()
