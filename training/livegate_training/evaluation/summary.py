"""From each recording's outcome to every figure of an evaluation."""

from collections import Counter
from statistics import median

import numpy as np

from livegate.inference.bundle import Thresholds
from livegate.liveness.result import ReasonCode
from livegate_training.evaluation.captures import Captures
from livegate_training.evaluation.comparison import PEER_THRESHOLD, apcer_by_attack, compare
from livegate_training.evaluation.figures import (
    OURS,
    DetectorSummary,
    Figure,
    Group,
    MediumSummary,
    Retries,
    Robustness,
    Summary,
)
from livegate_training.evaluation.scores import Outcome, Scores
from livegate_training.metrics import RESAMPLES


def summarise(scores: Scores, resamples: int = RESAMPLES) -> Summary:
    thresholds = scores.thresholds
    everything = Captures(scores.outcomes, resamples)
    perturbed = everything.by(lambda outcome: outcome.perturbed)
    return Summary(
        model=scores.model,
        thresholds=thresholds,
        split=scores.split,
        recordings_in_split=scores.recordings_in_split,
        recordings_scored=len(everything),
        stills=_medium(Captures(scores.labelled("stills"), resamples), thresholds),
        clips=_medium(Captures(scores.labelled("clips"), resamples), thresholds),
        detector=_detector(everything),
        robustness={name: _robustness(part, name) for name, part in perturbed.items()},
        skipped=scores.skipped,
    )


def _medium(captures: Captures, thresholds: Thresholds) -> MediumSummary | None:
    if not captures:
        return None
    sources, mean = compare(captures, thresholds)
    live = captures.where(lambda outcome: outcome.label == "live")
    classes = {
        "live": live,
        "live_full_frame": live.where(lambda outcome: outcome.framing == "full"),
        "attack": captures.where(lambda outcome: outcome.label == "spoof"),
    }
    return MediumSummary(
        mean=mean,
        sources=sources,
        apcer_by_attack=apcer_by_attack(captures, thresholds),
        groups={name: _group(part, thresholds) for name, part in live.by(_demographics).items()},
        retries={
            name: Retries(share=part.share(_retried), reasons=_retry_reasons(part))
            for name, part in classes.items()
        },
        labelled_by=Counter(outcome.labelled_by for outcome in captures.outcomes),
    )


def _demographics(outcome: Outcome) -> list[str]:
    return [f"{trait}: {value}" for trait, value in (outcome.demographic or {}).items()]


def _retried(outcome: Outcome) -> bool:
    return outcome.verdict == "retry"


def _retry_reasons(captures: Captures) -> dict[str, int]:
    reasons = Counter(
        code.value for one in filter(_retried, captures.outcomes) for code in one.reasons
    )
    return dict(reasons.most_common())


def _group(live: Captures, thresholds: Thresholds) -> Group:
    scored = live.where(lambda outcome: outcome.score is not None)
    ours = scored.share(np.array([one.score for one in scored.outcomes]) < thresholds.standard)
    peers = {name: live.share(scores < PEER_THRESHOLD) for name, scores in live.systems.items()}
    verdicts = Counter(outcome.verdict for outcome in live.outcomes)
    return Group(
        verdicts={verdict: verdicts[verdict] for verdict in ("live", "spoof", "retry")},
        reasons=_retry_reasons(live),
        missed_faces=sum(map(_face_missed, live.outcomes)),
        below_threshold=peers | {OURS: ours},
        bpcer=live.share(live.systems[OURS] < thresholds.standard),
    )


def _face_missed(outcome: Outcome) -> bool:
    elsewhere = outcome.sighting is not None and outcome.sighting.found is False
    return elsewhere or ReasonCode.NO_FACE in outcome.reasons


def _detector(captures: Captures) -> DetectorSummary | None:
    pictures = captures.where(lambda outcome: outcome.sighting)
    if not pictures:
        return None
    sightings = [outcome.sighting for outcome in pictures.outcomes if outcome.sighting]
    errors = [seen.landmark_error for seen in sightings if seen.landmark_error is not None]

    def share(answers: list[bool | None]) -> Figure | None:
        asked = np.array([answer is not None for answer in answers])
        yes = np.array(answers, bool)
        return Figure.of(pictures.bootstrap.share(yes, asked)) if asked.any() else None

    return DetectorSummary(
        found=share([seen.found for seen in sightings]),
        median_landmark_error=median(errors) if errors else None,
        second_faces_found=share([seen.second_found for seen in sightings]),
        faces_in_empty_pictures=share(
            [seen.faces > 0 if seen.found is None else None for seen in sightings]
        ),
    )


def _robustness(right: Captures, name: str) -> Robustness:
    def flipped(outcome: Outcome) -> bool:
        return outcome.perturbed[name] not in (outcome.verdict, "retry")

    live = right.where(lambda outcome: outcome.label == "live")
    return Robustness(
        flipped=right.share(flipped),
        live_to_spoof=live.share(flipped),
        spoof_to_live=right.where(lambda outcome: outcome.label == "spoof").share(flipped),
        live_to_retry=live.share(lambda outcome: outcome.perturbed[name] == "retry"),
    )
