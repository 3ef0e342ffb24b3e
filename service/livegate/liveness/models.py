"""A bundle's three models, loaded on a device."""

from dataclasses import dataclass
from typing import Self

from livegate.inference.bundle import Bundle
from livegate.inference.detector import Detector
from livegate.inference.frame import FrameModel
from livegate.inference.observer import Observer
from livegate.inference.runtime import Runtime
from livegate.inference.temporal import TemporalModel


@dataclass(frozen=True)
class Models:
    bundle: Bundle
    detector: Detector
    frame: FrameModel
    temporal: TemporalModel | None
    observer: Observer

    @classmethod
    def load(cls, bundle: Bundle, runtime: Runtime, observer: Observer) -> Self:
        folder, spec = bundle.folder, bundle.spec
        return cls(
            bundle,
            Detector(runtime, folder, spec.detector),
            FrameModel(runtime, folder, spec.frame),
            TemporalModel(runtime, folder, spec.temporal) if spec.temporal else None,
            observer,
        )
