"""Writes the Silent-Face pair into a folder as ONNX, from deepface's definitions.

The weights are random: the networks' time does not depend on them.
"""

import sys
import warnings
from pathlib import Path

import torch
from deepface.models.spoofing.pytorch import FasNetBackbone

from benchmarks.baseline.pipeline import CROP_SCALES, SIZE

if __name__ == "__main__":
    torch.manual_seed(0)
    for name in CROP_SCALES:
        network = getattr(FasNetBackbone, name)(conv6_kernel=(5, 5))
        example = torch.rand(8, 3, SIZE, SIZE) * 255
        # Without statistics to match its weights, activations could fade to slow denormal numbers.
        with torch.no_grad():
            for layer in network.modules():
                layer.momentum = 1.0
            network(example)
        with warnings.catch_warnings(action="ignore"):
            path = Path(sys.argv[1]) / f"{name}.onnx"
            torch.onnx.export(
                network.eval(), (example[:1],), path, input_names=["crop"], dynamo=False
            )
