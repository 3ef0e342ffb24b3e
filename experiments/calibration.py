"""Does the threshold carry over to a new camera? Fit it with each `dev` source left out in turn.

livegate evaluate --data CORPUS --scores dev.json
python experiments/calibration.py dev.json
"""

import sys
from pathlib import Path

import numpy as np
from scipy.special import logit

from livegate_training.calibrate import balance, fit_calibration
from livegate_training.evaluation.scores import Scores
from livegate_training.metrics import equal_error, pooled_source


def main(scores: str) -> None:
    outcomes = Scores.open(Path(scores)).outcomes
    stills = [o for o in outcomes if o.medium == "stills" and o.label and o.score is not None]
    sources = np.array([pooled_source(still.source) for still in stills])
    signal = logit([still.score for still in stills])
    live = np.array([still.label == "live" for still in stills])
    for source in np.unique(sources):
        held = sources == source
        others = [still for still, out in zip(stills, held, strict=True) if not out]
        fitted = fit_calibration(signal[~held], *balance(others))
        assert fitted
        bona_fide, attacks = signal[held & live], signal[held & ~live]
        bpcer, apcer = (bona_fide < fitted.centre).mean(), (attacks >= fitted.centre).mean()
        print(
            f"{source}: APCER {apcer:.1%}, BPCER {bpcer:.1%}, ACER {(apcer + bpcer) / 2:.1%}; "
            f"its own EER {equal_error(bona_fide, attacks)[0]:.1%}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
