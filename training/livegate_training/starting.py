"""Starts a run from the weights of a backbone, another run or a bundle."""

from pathlib import Path

import timm
from torch import Tensor, nn

from livegate.inference.bundle import MANIFEST, Bundle, Provenance
from livegate_training.checkpoint import Checkpoint
from livegate_training.errors import DataError
from livegate_training.graphs import weights_in
from livegate_training.preset import MethodName, Preset

EMBEDDED = "embedded"
BUNDLE_NAMES: dict[MethodName, str] = {
    "detector": "detector",
    "frame": "frame",
    "eulernet": "temporal",
}


def backbone_terms(preset: Preset, method: MethodName) -> Provenance:
    """What a run that starts from its preset's pretrained backbone inherits."""
    detector, frame = preset.detector, preset.frame.backbone
    name = {
        "detector": detector.pretrained and detector.backbone,
        "frame": frame and frame.pretrained and frame.name,
    }.get(method)
    if not name:
        return Provenance()
    licence = timm.get_pretrained_cfg_value(name, "license") or "its publisher's terms"
    return Provenance(sources=(f"timm/{name}",), terms=(f"{licence}: the backbone timm/{name}",))


def _read(init: str, method: MethodName) -> tuple[dict[str, Tensor], Provenance]:
    if init != EMBEDDED and not (Path(init) / MANIFEST).exists():
        checkpoint = Checkpoint.open(Path(init), method)
        return checkpoint.weights, checkpoint.recipe.provenance
    bundle = Bundle.open(None if init == EMBEDDED else init)
    model = bundle.spec.models.get(BUNDLE_NAMES[method])
    if model is None:
        raise DataError(f"the bundle {init} has no model for `{method}` to start from")
    weights = weights_in(bundle.folder / model.graph.file)
    return {f"net.{name}": tensor for name, tensor in weights.items()}, model.provenance


def start_from(init: str, method: MethodName, modules: nn.ModuleDict) -> Provenance:
    """Load the served network whole, and any other part that is there; the rest starts fresh."""
    weights, inherited = _read(init, method)
    own = modules.state_dict()
    fitting = {k: v for k, v in weights.items() if k in own and own[k].shape == v.shape}
    for name in own:
        if name.startswith("net.") and name not in fitting and "num_batches" not in name:
            raise DataError(
                f"{init} does not fit this preset's network at {name.removeprefix('net.')}: "
                "use the preset that it was trained with"
            )
    modules.load_state_dict(fitting, strict=False)
    return inherited
