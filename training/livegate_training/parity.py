"""Checks that an exported graph gives what its PyTorch network gives."""

from pathlib import Path

import numpy as np
import torch

from livegate.inference.bundle import Graph
from livegate.inference.runtime import Runtime
from livegate.vision.geometry import Pixels
from livegate_training.errors import DataError

_FLOAT_TOLERANCE = 1e-3
_INTEGER_TOLERANCE = 0.15
# An attack's map is near zero, so its error is held against about what a live face gives.
_SMALLEST_SIZE = 0.2


@torch.no_grad()
def check_parity(
    network: torch.nn.Module, runtime: Runtime, folder: Path, graph: Graph, batches: list[Pixels]
) -> dict[str, float]:
    """Each file's largest mean error in an output, as a share of that output's mean size."""
    tolerances = {graph.file: _INTEGER_TOLERANCE} | {
        graph.cuda_file or graph.file: _FLOAT_TOLERANCE
    }
    expected = []
    for batch in batches:
        outputs = network.eval()(torch.from_numpy(batch))
        expected += [o.numpy() for o in (outputs if isinstance(outputs, tuple) else [outputs])]
    errors = {}
    for name, tolerance in tolerances.items():
        run = runtime.load(name, folder, Graph(file=name), shapes=())
        found = [output for batch in batches for output in run(batch)]
        errors[name] = max(
            float(np.abs(ours - theirs).mean() / max(np.abs(theirs).mean(), _SMALLEST_SIZE))
            for ours, theirs in zip(found, expected, strict=True)
        )
        if not errors[name] <= tolerance:
            raise DataError(f"{name} differs from its PyTorch network by {errors[name]:.2%}")
    return errors
