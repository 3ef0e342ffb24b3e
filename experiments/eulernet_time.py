"""Does EulerNet use time? Leave out each training camera, and score it with and without motion.

python experiments/eulernet_time.py CORPUS
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from livegate.vision.geometry import crop_window
from livegate_training.data.manifest import Clip, Manifest
from livegate_training.data.windows import read_footage
from livegate_training.loop import Loop, Position
from livegate_training.methods.eulernet import EulerNetMethod
from livegate_training.metrics import area_under_curve, equal_error
from livegate_training.preset import EulerNetPreset, Preset


@torch.no_grad()
def norms(
    net: torch.nn.Module, manifest: Manifest, clip: Clip, preset: EulerNetPreset
) -> list[float]:
    """The clip's mean norm on its real windows, and on their last frames repeated."""
    footage, shape = read_footage(manifest, clip, preset), (preset.frames, preset.spacing_ms)
    windows = [
        crop_window(
            footage.window(last, *shape), footage.faces[last].box, preset.crop_scale, preset.size
        )
        for last in footage.ends(*shape)[::4]
    ]
    real = torch.from_numpy(np.stack(windows))
    return [net(pixels).mean().item() for pixels in (real, real[:, -1:].expand_as(real))]


def main(corpus: str) -> None:
    manifest = Manifest.open(Path(corpus))
    preset = Preset.load("compact").eulernet
    clips = [clip for clip in manifest.clips if clip.split == "train"]
    sources = [
        {clip.source for clip in clips if clip.label == label} for label in ("live", "spoof")
    ]
    print("camera: EER real, repeated; AUC real, repeated")
    rows = []
    for camera in sorted(sources[0] & sources[1]):
        others = replace(
            manifest,
            clips=tuple(clip for clip in clips if clip.source != camera),
            stills=tuple(still for still in manifest.stills if still.source != camera),
        )
        torch.manual_seed(0)
        method = EulerNetMethod(preset, others)
        Loop(seed=0, save_every_s=np.inf).run(method, Position(), lambda _: None)
        held = [clip for clip in clips if clip.source == camera]
        live = np.array([clip.label == "live" for clip in held])
        both = np.array([norms(method.modules["net"].eval(), manifest, c, preset) for c in held]).T
        rows.append(
            [equal_error(scores[live], scores[~live])[0] for scores in both]
            + [area_under_curve(scores[live], scores[~live]) for scores in both]
        )
        print(
            f"{camera} ({live.sum()} live, {(~live).sum()} attacks):",
            np.round(rows[-1], 3),
            flush=True,
        )
    print("mean:", np.mean(rows, 0).round(3))


if __name__ == "__main__":
    main(*sys.argv[1:])
