"""The baseline: a full OpenCV decode, livegate's detector, then the Silent-Face pair."""

from pathlib import Path
from typing import cast

import cv2
import numpy as np

from livegate.inference.bundle import Bundle, Graph
from livegate.inference.detector import Detector
from livegate.inference.observer import Observer
from livegate.inference.runtime import Runtime
from livegate.vision.geometry import Pixels, square_around

SIZE = 80
CROP_SCALES = {"MiniFASNetV2": 2.7, "MiniFASNetV1SE": 4.0}


class Pipeline:
    """It runs on livegate's own ONNX Runtime settings, on one thread."""

    def __init__(self, networks: Path, model: Path | None) -> None:
        runtime, bundle = Runtime("cpu", 1, Observer()), Bundle.open(model)
        self._detector = Detector(runtime, bundle.folder, bundle.spec.detector)
        self._networks = {
            scale: runtime.load(name, networks, Graph(file=f"{name}.onnx"), [(3, SIZE, SIZE)])
            for name, scale in CROP_SCALES.items()
        }

    def check(self, photo: bytes) -> dict[str, float | None]:
        picture = cast(Pixels, cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR_RGB))
        faces = self._detector.find(picture)
        if not faces:
            return {"score": None}
        scores = []
        for scale, network in self._networks.items():
            square = square_around(faces[0].box, scale, picture.shape[1], picture.shape[0])
            x, y, side = int(square.x), int(square.y), int(square.width)
            # One bilinear resize, as the original does; livegate's own crop filters first.
            face = picture[y : y + side, x : x + side]
            floats = cv2.dnn.blobFromImage(face, size=(SIZE, SIZE), swapRB=True)
            logits = network(cast(Pixels, floats))[0][0]
            odds = np.exp(logits - logits.max())
            scores.append(odds[1] / odds.sum())
        return {"score": float(np.mean(scores))}
