import logging
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import numpy as np
import pytest

from livegate import BundleError, DeviceError, Liveness
from livegate.inference import runtime
from livegate.inference.batching import Batcher
from livegate.inference.bundle import Bundle, Graph
from livegate.inference.observer import Observer
from livegate.inference.runtime import Runtime


class Batches(Observer):
    def __init__(self):
        self.seen = []

    def batch(self, model, size):
        self.seen.append((model, size))


@pytest.fixture(scope="module")
def why_no_gpu():
    try:
        Liveness(device="cuda").close()
    except DeviceError as error:
        return error.detail


@pytest.fixture
def no_gpu(why_no_gpu):
    if not why_no_gpu:
        pytest.skip("this machine has a GPU")


@pytest.fixture
def on_gpu(why_no_gpu):
    if why_no_gpu:
        pytest.skip(why_no_gpu)
    with closing(Liveness(device="cuda")) as liveness:
        liveness.warm_up()
        yield liveness


@pytest.fixture(scope="module")
def bundle():
    return Bundle.open()


@pytest.fixture(scope="module")
def captures(astronaut):
    """Three photos that differ in light and size, and a burst that reaches the temporal model."""
    burst = [astronaut[shift : shift + 300, 100 + shift : 400 + shift] for shift in range(0, 15, 3)]
    return [astronaut, astronaut // 2, astronaut[:300, :400], burst]


def unquantised(bundle, monkeypatch):
    """The GPU's graphs, one call at a time on the CPU."""
    load = Runtime.load

    def load_cuda_file(self, name, folder, graph, shapes):
        return load(self, name, folder, Graph(file=graph.cuda_file or graph.file), shapes)

    with monkeypatch.context() as patch:
        patch.setattr(Runtime, "load", load_cuda_file)
        return Liveness(bundle.folder, device="cpu")


def assert_concurrent_equals_serial(batched, serial, captures, tolerance):
    with ThreadPoolExecutor(len(captures)) as callers:
        results = list(callers.map(batched.check, captures))
    for result, expected in zip(results, map(serial.check, captures), strict=True):
        assert result.verdict == expected.verdict
        assert result.score == pytest.approx(expected.score, abs=tolerance)
        assert dict(result.signals) == pytest.approx(dict(expected.signals), abs=tolerance)


def test_batched_checks_equal_unbatched_ones(bundle, captures, monkeypatch):
    serial, batches = unquantised(bundle, monkeypatch), Batches()
    monkeypatch.setattr("livegate.liveness.engine.Runtime", partial(Runtime, batching=True))
    # A long wait, so that these few calls meet however slow the machine is.
    monkeypatch.setattr(runtime, "Batcher", partial(Batcher, max_wait_seconds=0.15))
    with closing(Liveness(device="cpu", observer=batches)) as batched:
        assert_concurrent_equals_serial(batched, serial, captures, 1e-4)
    assert {model for model, _ in batches.seen} == set(bundle.spec.models)
    assert max(size for model, size in batches.seen if model == "frame") > 1


def test_cuda_agrees_with_the_same_graphs_on_the_cpu(on_gpu, bundle, captures, monkeypatch):
    assert_concurrent_equals_serial(on_gpu, unquantised(bundle, monkeypatch), captures * 16, 0.01)


def test_cuda_gives_the_cpu_verdicts(on_gpu, liveness, live_clip, attack_clip):
    assert Liveness().device == "cuda"
    for clip in (live_clip, attack_clip):
        assert on_gpu.check(clip).verdict == liveness.check(clip).verdict


def test_cuda_without_a_gpu_fails_at_start(no_gpu):
    serve = [sys.executable, "-m", "livegate", "serve", "--device", "cuda"]
    done = subprocess.run(serve, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    [line] = done.stderr.splitlines()
    assert "CUDA" in line


def test_auto_without_a_gpu_takes_the_cpu_and_says_so_once(no_gpu, liveness, astronaut, caplog):
    with caplog.at_level(logging.INFO, "livegate"):
        automatic = Liveness()
    [message] = caplog.messages
    assert (automatic.device, "chose the CPU" in message) == ("cpu", True)
    assert automatic.check(astronaut).score == liveness.check(astronaut).score


def test_a_cuda_provider_that_cannot_start_never_passes_for_one(no_gpu, monkeypatch, capsys):
    monkeypatch.setattr(runtime, "_require_gpu", lambda: None)
    monkeypatch.setattr(runtime.onnxruntime, "preload_dlls", lambda: print("advice"))
    with pytest.raises(DeviceError, match="gpu extra"):
        Liveness(device="cuda")
    assert Liveness(device="auto").device == "cpu"
    assert capsys.readouterr().out == ""


def test_an_unknown_device_is_refused():
    with pytest.raises(DeviceError, match="auto, cpu, cuda"):
        Liveness(device="gpu")


def test_a_file_that_is_no_graph_is_named(tmp_path):
    (tmp_path / "frame.onnx").write_text("not a graph")
    with pytest.raises(BundleError, match=r"frame\.onnx"):
        Runtime("cpu", 1, Observer()).load("frame", tmp_path, Graph(file="frame.onnx"), [(3,)])


@pytest.mark.parametrize("batching", [False, True])
def test_calls_are_observed_and_the_warm_up_is_not(bundle, batching):
    batches, shape = Batches(), (32, 32, 3)
    with closing(Runtime("cpu", 1, batches, batching=batching)) as loaded:
        network = loaded.load("detector", bundle.folder, bundle.spec.detector.graph, [shape])
        loaded.warm_up()
        network(np.zeros((1, *shape), np.uint8))
    assert batches.seen == [("detector", 1)]


def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    """When it is on, it stores a device id and its events in the user's cache."""
    code = "import livegate; livegate.Liveness(device='cpu')"
    home = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", code], env=home, check=True)
    assert list(tmp_path.iterdir()) == []
