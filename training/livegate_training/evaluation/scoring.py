"""Running `Liveness.check` on every recording of a split."""

import random
from functools import partial

from livegate import Liveness
from livegate.inference.bundle import MANIFEST, Bundle, sha256
from livegate.liveness.result import ModelName, Verdict
from livegate.media import open_picture
from livegate.vision.geometry import Pixels, Rect
from livegate_training.data.manifest import SPLITS, Clip, Labelled, Manifest, Split, Still
from livegate_training.data.reading import LIMITS, Skipped, read_each
from livegate_training.errors import DataError
from livegate_training.evaluation.detection import compare
from livegate_training.evaluation.perturbations import PERTURBATIONS
from livegate_training.evaluation.scores import Outcome, Scores


def score_split(
    liveness: Liveness,
    manifest: Manifest,
    split: Split,
    *,
    limit: int | None = None,
    robustness: bool = False,
) -> Scores:
    """With a `limit`, score a random sample, which is the same on every run."""
    recordings = [recording for recording in manifest.recordings if recording.split == split]
    if not recordings:
        present = [name for name in SPLITS if any(r.split == name for r in manifest.recordings)]
        raise DataError(
            f"{manifest.folder} has no {split} split; it has: {', '.join(present) or 'nothing'}"
        )
    chosen = (
        random.Random(0).sample(recordings, min(limit, len(recordings))) if limit else recordings
    )
    skipped: list[Skipped] = []
    work = partial(_score, liveness, manifest, robustness)
    outcomes = list(read_each(work, chosen, manifest.file, f"Scoring {split}", skipped))
    if not outcomes:
        raise DataError(f"no file of {split} can be read; {skipped[0].path}: {skipped[0].cause}")
    spec = liveness.bundle.spec
    return Scores(
        model=ModelName(name=spec.name, version=spec.version),
        bundle_sha256=fingerprint(liveness.bundle),
        thresholds=spec.thresholds,
        split=split,
        recordings_in_split=len(recordings),
        outcomes=outcomes,
        skipped=skipped,
    )


def fingerprint(bundle: Bundle) -> str:
    return sha256(bundle.folder / MANIFEST)


def _score(
    liveness: Liveness, manifest: Manifest, robustness: bool, recording: Still | Clip
) -> Outcome:
    path = manifest.file(recording)
    result = liveness.check(path)
    outcome = Outcome(
        medium="stills" if isinstance(recording, Still) else "clips",
        **recording.model_dump(include=set(Labelled.model_fields)),
        verdict=result.verdict,
        score=result.score,
        reasons=tuple(reason.code for reason in result.reasons),
        signals=result.signals,
        box=result.face.box if result.face else None,
    )
    if isinstance(recording, Clip):
        return outcome
    picture = open_picture(path, LIMITS)
    # Boxes that `prepare` made would only compare the detector with itself.
    if recording.faces is not None and not recording.detected_by:
        labelled = [face.detection for face in recording.faces]
        outcome.sighting = compare(liveness.detector.find(picture.rgb()), labelled)
    if robustness and outcome.face and outcome.verdict == outcome.label:
        outcome.perturbed = _perturb(liveness, picture.rgb(), outcome.face)
    return outcome


def _perturb(liveness: Liveness, rgb: Pixels, face: Rect) -> dict[str, Verdict]:
    return {
        name: liveness.check(change(rgb, face)).verdict for name, change in PERTURBATIONS.items()
    }
