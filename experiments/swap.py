"""Does swapping liveness features move a picture's score? It scores `dev` pairs before and after.

python experiments/swap.py CORPUS RUN
"""

import sys
from pathlib import Path

import numpy as np
import torch

from livegate.vision.geometry import Pixels, crop, square_around
from livegate_training.data.manifest import Manifest
from livegate_training.data.pictures import read_still
from livegate_training.models.disentangled import LIVE_LEVEL
from livegate_training.probe import FrameProbe

PAIRS = 64


def main(corpus: str, run: str) -> None:
    manifest, probe = Manifest.open(Path(corpus)), FrameProbe.open(Path(run))
    rng = np.random.default_rng(0)

    def crops(label: str) -> Pixels:
        stills = [s for s in manifest.stills if (s.split, s.label) == ("dev", label) and s.faces]
        found = []
        for index in rng.choice(len(stills), PAIRS, replace=False):
            picture, scale = read_still(manifest.file(stills[index]))
            box = (stills[index].faces or ())[0].detection.box.scaled(scale)
            square = square_around(box, probe.crop_scale, *picture.shape[1::-1])
            found.append(crop(picture, square, probe.size))
        return np.stack(found)

    def fused(pixels: Pixels) -> torch.Tensor:
        lbp, depth = (values.abs().mean((1, 2)) for values in probe.net(torch.from_numpy(pixels)))
        return torch.as_tensor((lbp + depth) / 2 / LIVE_LEVEL)

    live, attacks = crops("live"), crops("spoof")
    for name, own, other, sign in ("live", live, attacks, -1), ("attack", attacks, live, 1):
        rebuilt, swapped = (fused(probe.translate(own, source)) for source in (own, other))
        moved = int((sign * (swapped - rebuilt) > 0).sum())
        print(
            f"{name}: original {fused(own).mean():.3f}, own features {rebuilt.mean():.3f}, "
            f"swapped {swapped.mean():.3f}; {moved} of {PAIRS} move the right way"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
