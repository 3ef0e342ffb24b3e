"""What does each model add on clips? It holds each signal alone against its own calibration.

livegate evaluate --data CORPUS --scores dev.json
python experiments/clip_signals.py dev.json
"""

import sys
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from livegate.inference.bundle import Bundle
from livegate.inference.frame import fuse
from livegate_training.evaluation.scores import Outcome, Scores
from livegate_training.metrics import pooled_source


def main(scores: str) -> None:
    spec, clips = Bundle.open().spec, Scores.open(Path(scores)).labelled("clips")

    def by_frame(clip: Outcome) -> bool:
        signal = fuse(spec.frame.fusion, clip.signals.lbp or 0, clip.signals.depth or 0)
        return signal >= spec.frame.calibration.centre

    def by_eulernet(clip: Outcome) -> bool:
        assert spec.temporal
        return (clip.signals.temporal or 0) >= spec.temporal.calibration.centre

    judges: dict[str, Callable[[Outcome], bool]] = {
        "frame model": by_frame,
        "EulerNet": by_eulernet,
        "fusion": lambda clip: clip.verdict == "live",
    }
    for name, accepts in judges.items():
        wrong: dict[tuple[str | None, str], list[bool]] = {}
        for clip in clips:
            error = (accepts(clip) and not clip.reasons) != (clip.label == "live")
            wrong.setdefault((clip.label, pooled_source(clip.source)), []).append(error)
        counts = "; ".join(f"{s} {k} {sum(v)}/{len(v)}" for (k, s), v in wrong.items())
        print(f"{name}: mean ACER {fmean(map(fmean, wrong.values())):.1%}; wrong: {counts}")


if __name__ == "__main__":
    main(*sys.argv[1:])
