"""What every benchmark is given: its inputs, its cores, and how long it may take."""

import subprocess
import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks import servers
from benchmarks.inputs import Inputs
from benchmarks.servers import Server


@dataclass(frozen=True)
class Setting:
    inputs: Inputs
    scratch: Path
    cores: list[int]
    model: Path | None
    quick: bool

    @property
    def rounds(self) -> int:
        return 1 if self.quick else 3

    @property
    def seconds(self) -> float:
        """How long one round of load lasts."""
        return 1 if self.quick else 4

    @property
    def one_core(self) -> list[int]:
        return self.cores[:1]

    @property
    def server_cores(self) -> list[int]:
        return self.cores[: max(1, len(self.cores) // 2)]

    @property
    def client_cores(self) -> list[int]:
        return self.cores[len(self.cores) // 2 :]

    @property
    def model_flags(self) -> list[str]:
        return [f"--model={self.model}"] if self.model else []

    def livegate(self, cores: list[int], device: str = "cpu") -> AbstractContextManager[Server]:
        return servers.livegate(cores, f"--device={device}", *self.model_flags)

    @cached_property
    def baseline_networks(self) -> Path:
        """Built by another process, which keeps PyTorch out of this one."""
        build = [sys.executable, "-m", "benchmarks.baseline.networks", str(self.scratch)]
        subprocess.run(build, check=True)
        return self.scratch
