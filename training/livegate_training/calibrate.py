"""Fits norms, calibrations and thresholds on `dev`, with the exported graphs themselves."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from livegate.inference.bundle import Calibration, FrameSpec, TemporalSpec, Thresholds
from livegate.inference.frame import FrameModel, fuse
from livegate.inference.runtime import Runtime
from livegate.inference.temporal import TemporalModel
from livegate_training.data.manifest import Clip, Manifest, Recording, Still
from livegate_training.data.pictures import read_still
from livegate_training.data.windows import read_footage
from livegate_training.errors import DataError
from livegate_training.metrics import Doubles, pooled_source
from livegate_training.preset import EulerNetPreset
from livegate_training.progress import each

_STRICT_RATE = 0.01
_LEAST_STEP = 0.1  # The levels differ even where `dev` shows no error to tell them apart by.
_SMALLEST_NORM = 1e-6


def balance(recordings: Sequence[Recording]) -> tuple[NDArray[np.bool_], Doubles]:
    """Which are live, and weights under which each class, and each source in it, counts alike.

    A large source would otherwise set the threshold for every camera.
    """
    cells = [(pooled_source(recording.source), recording.label) for recording in recordings]
    live, counts = np.array([label == "live" for _, label in cells]), Counter(cells)
    weights = np.array([1 / counts[cell] for cell in cells])
    return live, weights / np.where(live, weights[live].sum(), weights[~live].sum()) / 2


def fit_calibration(
    signal: Doubles, live: NDArray[np.bool_], weights: Doubles
) -> Calibration | None:
    """Logistic regression with the classes weighted alike, so 0.5 weighs both errors equally.

    A signal that is no better than chance has no calibration.
    """
    mean, spread = float(signal.mean()), max(float(signal.std()), _SMALLEST_NORM)
    fitted = LogisticRegression(C=1.0).fit(
        (signal[:, None] - mean) / spread, live, weights * len(live)
    )
    slope = float(fitted.coef_[0, 0]) / spread
    if slope <= 0:
        return None
    return Calibration(slope=slope, centre=mean - float(fitted.intercept_[0]) / slope)


def fit_thresholds(scores: Doubles, live: NDArray[np.bool_], weights: Doubles) -> Thresholds:
    """`high` accepts 1% of the attacks and `low` rejects 1% of the live."""

    def quantile(chosen: NDArray[np.bool_], share: float) -> float:
        value = np.quantile(scores[chosen], share, weights=weights[chosen], method="inverted_cdf")
        return float(np.clip(value, 1e-4, 1 - 1e-4))

    return Thresholds(
        low=min(quantile(live, _STRICT_RATE), 0.5 - _LEAST_STEP),
        standard=0.5,
        high=max(quantile(~live, 1 - _STRICT_RATE) + 1e-6, 0.5 + _LEAST_STEP),
    )


def _check_both_classes(recordings: Sequence[Recording], what: str) -> None:
    if {recording.label for recording in recordings} != {"live", "spoof"}:
        raise DataError(f"calibration needs live and attack {what} with faces in `dev`")


def _live_mean(values: Doubles, live: NDArray[np.bool_], weights: Doubles) -> Doubles:
    return np.asarray(np.average(values[live], 0, weights[live]).clip(_SMALLEST_NORM))


def calibrate_frame(
    runtime: Runtime, folder: Path, spec: FrameSpec, manifest: Manifest
) -> tuple[FrameSpec, Thresholds]:
    """`spec` comes with norms of one."""
    stills = [s for s in manifest.stills if s.split == "dev" and s.label and s.faces]
    _check_both_classes(stills, "stills")
    model = FrameModel(runtime, folder, spec)

    def norms(still: Still) -> list[tuple[float, float]]:
        picture, scale = read_still(manifest.file(still))
        assert still.faces
        face = still.faces[0].detection.box.scaled(scale)
        looks = [model.look(picture, face, view) for view in spec.crops]
        return [(look.lbp, look.depth) for look in looks]

    values = np.array(list(each(norms, stills, "calibrating the frame model")))
    live, weights = balance(stills)
    typical = _live_mean(values, live, weights)
    signal = np.array([fuse(spec.fusion, *maps) for maps in (values / typical).mean(1)])
    # A model that is no better than chance must let nobody in, rather than the attacks.
    closed = Calibration(slope=1, centre=2 * float(signal.max()) + 1)
    calibration = fit_calibration(signal, live, weights) or closed
    crops = tuple(
        crop.model_copy(update={"lbp_norm": lbp, "depth_norm": depth})
        for crop, (lbp, depth) in zip(spec.crops, typical.tolist(), strict=True)
    )
    scores = expit([calibration.log_odds(value) for value in signal])
    calibrated = spec.model_copy(update={"crops": crops, "calibration": calibration})
    return calibrated, fit_thresholds(scores, live, weights)


def calibrate_temporal(
    runtime: Runtime, folder: Path, spec: TemporalSpec, manifest: Manifest, preset: EulerNetPreset
) -> TemporalSpec:
    """`spec` comes with a norm of one."""
    model, shape = TemporalModel(runtime, folder, spec), (preset.frames, preset.spacing_ms)

    def norms(clip: Clip) -> list[tuple[Clip, float]]:
        footage = read_footage(manifest, clip, preset)
        return [
            (clip, model.score(footage.window(last, *shape), footage.faces[last].box).signal)
            for last in footage.ends(*shape)[::3]
        ]

    clips = [c for c in manifest.clips if c.split == "dev" and c.label and c.track]
    windows = [window for found in each(norms, clips, "calibrating EulerNet") for window in found]
    _check_both_classes([clip for clip, _ in windows], "clips")
    values = np.array([value for _, value in windows])
    live, weights = balance([clip for clip, _ in windows])
    typical = float(_live_mean(values, live, weights))
    fitted = fit_calibration(values / typical, live, weights) or Calibration(slope=0, centre=0)
    calibration = Calibration(slope=preset.weight * fitted.slope, centre=fitted.centre)
    return spec.model_copy(update={"live_norm": typical, "calibration": calibration})
