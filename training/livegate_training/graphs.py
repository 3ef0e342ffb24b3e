"""PyTorch networks to ONNX files and back: export, 8-bit weights, and recovering the weights."""

import shutil
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from torch import Tensor, nn

from livegate.vision.geometry import Floats

_SMALLEST_QUANTISED = 100_000
# Seven bits, so that products cannot saturate on CPUs without VNNI.
_LARGEST_CODE = 63
_CODES, _SCALES = ".codes", ".scales"


def _eight_bits(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """An (inputs, outputs) matrix as codes, and a scale for each output."""
    scales = np.abs(matrix).max(0).clip(1e-12) / _LARGEST_CODE
    return (matrix / scales).round().astype(np.int8), scales


def round_weights(module: nn.Module) -> None:
    """Round large linear layers as `quantise` will, so that what trains on them loses nothing."""
    for layer in module.modules():
        if isinstance(layer, nn.Linear) and layer.weight.numel() >= _SMALLEST_QUANTISED:
            codes, scales = _eight_bits(layer.weight.detach().numpy().T)
            layer.weight.data.copy_(torch.from_numpy(codes * scales).T)


def trace(
    network: nn.Module, example: Tensor, outputs: Sequence[str], path: Path, any_size: bool = False
) -> None:
    """Export with a dynamic batch. Nothing is folded, so each weight keeps its PyTorch name."""
    axes = {0: "batch", 1: "height", 2: "width"} if any_size else {0: "batch"}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            (example,),
            path,
            input_names=["pixels"],
            output_names=list(outputs),
            dynamic_axes={"pixels": axes} | {name: {0: "batch"} for name in outputs},
            opset_version=20,
            do_constant_folding=False,
            dynamo=False,
        )


def quantise(path: Path, cuda_path: Path, weights_path: Path) -> None:
    """Rewrite a graph's large linear layers with 8-bit weights, kept in `weights_path`.

    The graph at `path` then multiplies integers, which only CPUs do well. The one at `cuda_path`
    reads the same weights, turns them into floats as it loads, and multiplies floats.
    """
    model = onnx.load(path)
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    transposed = {
        node.output[0]: node.input[0]
        for node in graph.node
        if node.op_type == "Transpose"
        and node.input[0] in weights
        and np.prod(weights[node.input[0]].dims) >= _SMALLEST_QUANTISED
    }
    for name in transposed.values():
        codes, scales = _eight_bits(numpy_helper.to_array(weights[name]).T)
        graph.initializer.remove(weights[name])
        graph.initializer.append(numpy_helper.from_array(codes, name + _CODES))
        graph.initializer.append(numpy_helper.from_array(scales, name + _SCALES))
    nodes = [node for node in graph.node if node.output[0] not in transposed]

    def rewrite(integers: bool) -> None:
        rewritten = []
        for node in nodes:
            if node.op_type != "MatMul" or node.input[1] not in transposed:
                rewritten.append(node)
                continue
            name = transposed[node.input[1]]
            if integers:
                inputs = [node.input[0], name + _CODES, name + _SCALES]
                rewritten.append(
                    helper.make_node(
                        "DynamicQuantizeMatMul", inputs, node.output, domain="com.microsoft"
                    )
                )
            else:
                rewritten += [
                    helper.make_node("Cast", [name + _CODES], [name], to=onnx.TensorProto.FLOAT),
                    helper.make_node("Mul", [name, name + _SCALES], [node.input[1]]),
                    node,
                ]
        graph.ClearField("node")
        graph.node.extend(rewritten)

    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    rewrite(integers=True)
    onnx.save(model, path, save_as_external_data=True, location=weights_path.name)
    shutil.copymode(path, weights_path)  # ONNX makes it readable by its owner alone.
    rewrite(integers=False)
    onnx.save(model, cuda_path)


def weights_in(path: Path) -> dict[str, Tensor]:
    """An exported graph's weights under their PyTorch names, 8-bit ones as floats again."""
    graph = onnx.load(path).graph
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for name in [name.removesuffix(_CODES) for name in arrays if name.endswith(_CODES)]:
        arrays[name] = (arrays.pop(name + _CODES) * arrays.pop(name + _SCALES)).T
    # The exporter stores equal weights once, and names the others through Identity nodes.
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in arrays:
            arrays[node.output[0]] = arrays[node.input[0]]
    return {name: torch.tensor(array) for name, array in arrays.items()}
