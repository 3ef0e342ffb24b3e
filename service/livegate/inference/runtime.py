"""ONNX Runtime sessions on the chosen device."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import onnxruntime

from livegate.inference.bundle import Graph
from livegate.inference.observer import Observer
from livegate.vision.geometry import Floats, Pixels

Device = Literal["auto", "cpu", "cuda"]
Network = Callable[[Pixels], list[Floats]]
"""A batch in, the graph's outputs out. Safe to call from many threads."""


class Runtime:
    def __init__(self, device: Device, threads: int, observer: Observer) -> None:
        self.device: Literal["cpu", "cuda"] = "cpu"
        self._threads = threads

    def load(
        self, name: str, folder: Path, graph: Graph, shapes: Sequence[tuple[int, ...]]
    ) -> Network:
        """`shapes` lists every shape of one input, without the batch axis."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        session = onnxruntime.InferenceSession(
            folder / graph.file, options, providers=["CPUExecutionProvider"]
        )
        feed = session.get_inputs()[0].name
        return lambda batch: session.run(None, {feed: batch})

    def warm_up(self) -> None: ...

    def close(self) -> None: ...
