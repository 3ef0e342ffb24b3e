"""Times one run of the `livegate` command."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.machine import peak_mb, pinned
from benchmarks.servers import LIVEGATE

_LONGEST_SECONDS = 600


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_mb: float


def timed_command(
    cores: Sequence[int], *arguments: str, statuses: Sequence[int] = (0,)
) -> Finished:
    """From the process's start to its end. Another exit status stops the benchmark."""
    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0.0
        with pinned(cores):
            process = subprocess.Popen([*LIVEGATE, *arguments], stdout=log, stderr=log)
        # Polled, since the peak that wait4 gives includes this process's own.
        while process.poll() is None:
            if time.perf_counter() - start > _LONGEST_SECONDS:
                process.kill()
            peak = max(peak, peak_mb(process.pid))
            time.sleep(0.003)
        seconds = time.perf_counter() - start
        log.seek(0)
        said = log.read()
    if process.returncode not in statuses or "Traceback" in said:
        raise RuntimeError(f"livegate {' '.join(arguments)} failed:\n{said}")
    return Finished(seconds, peak)
