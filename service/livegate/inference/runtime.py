"""ONNX Runtime sessions on the chosen device."""

import ctypes
import io
import logging
import os
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Literal, get_args

# ONNX Runtime reads this as it loads; without it, it sends usage events to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import cv2
import numpy as np
import onnxruntime

from livegate.errors import BundleError, DeviceError
from livegate.inference.batching import Batcher, Network, Shape
from livegate.inference.bundle import Graph
from livegate.inference.observer import Observer
from livegate.vision.geometry import Floats, Pixels

Device = Literal["auto", "cpu", "cuda"]

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_CUDA_OPTIONS = {"cudnn_conv_algo_search": "HEURISTIC"}
_ERRORS_ONLY = 3

logger = logging.getLogger("livegate")


class Runtime:
    """Loads networks on one device. `auto` is settled by the first one, which proves CUDA works.

    Calls are batched on CUDA, or as `batching` says. `threads` also sets OpenCV's thread count,
    which is the whole process's: both libraries would otherwise ignore a container's quota.
    """

    def __init__(
        self, device: Device, threads: int, observer: Observer, *, batching: bool | None = None
    ) -> None:
        if device not in get_args(Device):
            raise DeviceError(f"device must be one of {', '.join(get_args(Device))}")
        self.device: Literal["cpu", "cuda"] = "cpu" if device == "cpu" else "cuda"
        self._undecided = device == "auto"
        self._threads, self._observer, self._batching = threads, observer, batching
        self._warm_ups: list[Callable[[], object]] = []
        self._batchers: list[Batcher] = []
        cv2.setNumThreads(threads)

    def load(self, name: str, folder: Path, graph: Graph, shapes: Sequence[Shape]) -> Network:
        """`shapes` lists every shape of one input, without the batch axis."""
        if self._undecided:
            self._undecided = False
            try:
                network = self.load(name, folder, graph, shapes)
            except DeviceError as error:
                logger.info("device auto chose the CPU: %s", error)
                self.device = "cpu"
            else:
                logger.info("device auto chose CUDA")
                return network

        on_cuda = self.device == "cuda"
        batching = on_cuda if self._batching is None else self._batching
        # The CPU graph quantises a batch as a whole: one face would move the next one's score.
        path = folder / ((graph.cuda_file or graph.file) if on_cuda or batching else graph.file)
        run = self._on_cuda(path, shapes[0]) if on_cuda else self._on_cpu(path)
        on_batch = partial(self._observer.batch, name)
        if batching:
            batcher = Batcher(run, on_batch)
            self._batchers.append(batcher)
            self._warm_ups += [partial(batcher.warm_up, shape) for shape in shapes]
            return batcher

        def observed(batch: Pixels) -> list[Floats]:
            on_batch(len(batch))
            return run(batch)

        self._warm_ups += [partial(_run_blank, run, shape) for shape in shapes]
        return observed

    def warm_up(self) -> None:
        for warm_up in self._warm_ups:
            warm_up()

    def close(self) -> None:
        for batcher in self._batchers:
            batcher.close()

    def _on_cpu(self, path: Path) -> Network:
        try:
            return _network(self._session(path, [_CPU]))
        except Exception as error:  # ONNX Runtime's errors have no other base in common
            raise BundleError(f"cannot load {path}: {error}") from error

    def _on_cuda(self, path: Path, shape: Shape) -> Network:
        _require_gpu()
        with redirect_stdout(io.StringIO()):  # its advice would land in a command's JSON
            onnxruntime.preload_dlls()
        try:
            session = self._session(path, [(_CUDA, _CUDA_OPTIONS), _CPU])
            # A missing library is only a warning, and cuDNN is not loaded until it is used.
            if _CUDA not in session.get_providers():
                raise RuntimeError("CUDA's libraries did not load")
            _run_blank(network := _network(session), shape)
        except Exception as error:
            raise DeviceError(
                f"cannot run {path} on CUDA (is the gpu extra installed?): {error}"
            ) from error
        return network

    def _session(self, path: Path, providers: Sequence[object]) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        options.enable_cpu_mem_arena = False  # no faster, and it never gives back a peak
        options.log_severity_level = _ERRORS_ONLY
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return onnxruntime.InferenceSession(path, options, providers, enable_fallback=False)


def _require_gpu() -> None:
    """Ask the driver: that takes microseconds where there is none, and loading CUDA a second."""
    if _CUDA not in onnxruntime.get_available_providers():
        raise DeviceError("CUDA needs onnxruntime-gpu, on Linux x86-64")
    try:
        status = ctypes.CDLL("libcuda.so.1").cuInit(0)
    except OSError:
        raise DeviceError("CUDA needs an NVIDIA driver, and none is installed") from None
    if status:
        raise DeviceError(f"CUDA found no usable GPU (driver error {status})")


def _network(session: onnxruntime.InferenceSession) -> Network:
    feed = session.get_inputs()[0].name
    return lambda batch: session.run(None, {feed: batch})


def _run_blank(network: Network, shape: Shape) -> None:
    network(np.zeros((1, *shape), np.uint8))
