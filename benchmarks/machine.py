"""The machine that runs the benchmarks: its name, its cores, and its view of memory. Linux only."""

import os
import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import packages_distributions, version
from pathlib import Path

import psutil


def cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


@contextmanager
def pinned(chosen: Sequence[int]) -> Iterator[None]:
    """Hold this thread to some cores. Threads and processes that it starts stay on them."""
    before = cores()
    os.sched_setaffinity(0, chosen)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def describe() -> str:
    name = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    runtime = version(packages_distributions()["onnxruntime"][0])
    return (
        f"{name[1] if name else 'unnamed CPU'} ({platform.machine()}), {len(cores())} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, Python {platform.python_version()}, "
        f"ONNX Runtime {runtime}"
    )


def peak_mb(pid: int) -> float:
    """The most resident memory since the process started, or since `reset_peak`; 0 once it ends."""
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(peak[1]) * 1024 / 1e6 if peak else 0.0


def reset_peak(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")
