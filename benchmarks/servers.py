"""Servers under test: each a process of its own, on loopback and on chosen cores."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass

import psutil

from benchmarks.machine import pinned

HOST = "127.0.0.1"
KEY = "benchmark-key-0123456789"
LIVEGATE = (sys.executable, "-m", "livegate")

_START_SECONDS = 180
_given_ports: set[int] = set()


def free_port() -> int:
    """A port that nothing listens on, and that this process has not been given before."""
    while True:
        with socket.create_server((HOST, 0)) as probe:
            port: int = probe.getsockname()[1]
        if port not in _given_ports:
            _given_ports.add(port)
            return port


@dataclass(frozen=True)
class Server:
    pid: int
    http_port: int
    grpc_port: int | None

    def memory_mb(self) -> float:
        """Resident memory, summed over the server's processes."""
        main = psutil.Process(self.pid)
        return sum(it.memory_info().rss for it in (main, *main.children(recursive=True))) / 1e6

    def pause(self) -> None:
        """Keep an idle server's polling off the cores while another is measured."""
        os.killpg(self.pid, signal.SIGSTOP)

    def resume(self) -> None:
        os.killpg(self.pid, signal.SIGCONT)


@contextmanager
def running(
    command: Sequence[str],
    cores: Sequence[int],
    http_port: int,
    grpc_port: int | None = None,
    variables: Mapping[str, str] | None = None,
) -> Iterator[Server]:
    """Start a server and wait until it listens. The user's LIVEGATE_* settings are left out."""
    env = {name: it for name, it in os.environ.items() if not name.startswith("LIVEGATE_")}
    env |= variables or {}
    with tempfile.TemporaryFile("w+") as log:
        with pinned(cores):
            process = subprocess.Popen(command, env=env, stdout=log, stderr=log, process_group=0)
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _listens(http_port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{' '.join(command)} did not start:\n{log.read()}")
                time.sleep(0.1)
            yield Server(process.pid, http_port, grpc_port)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def livegate(cores: Sequence[int], *flags: str) -> AbstractContextManager[Server]:
    """`livegate serve` with a key, and otherwise its defaults."""
    http_port, grpc_port = free_port(), free_port()
    command = [*LIVEGATE, "serve", f"--http-port={http_port}", f"--grpc-port={grpc_port}", *flags]
    return running(command, cores, http_port, grpc_port, {"LIVEGATE_API_KEYS": KEY})


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
