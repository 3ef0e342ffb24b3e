"""Starts real servers for tests.

with running_server(api_keys=KEY, max_queue=2) as server:
    httpx.post(f"{server.url}/v1/liveness", content=photo)
    Client(server.grpc).check(photo)
"""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx
from prometheus_client.parser import text_string_to_metric_families


class Server:
    """`url` and `ws_url` are for HTTP and the stream, `grpc` is host:port, `lines` is the log."""

    def __init__(self, process, key):
        self.process = process
        self.headers = {"authorization": f"Bearer {key}"} if key else {}
        self.lines = []
        self.reader = threading.Thread(target=self._read_log, daemon=True)
        self.reader.start()

    def _read_log(self):
        for line in self.process.stdout:
            self.lines.append(line)

    def wait_until_ready(self):
        eventually(lambda: self.logged("ready") or not self.reader.is_alive(), seconds=120)
        assert self.logged("ready"), "the server did not start:\n" + "".join(self.lines)
        [ready] = self.logged("ready")
        self.url, self.grpc = ready["http"], ready["grpc"]
        self.ws_url = self.url.replace("http", "ws", 1) + "/v1/liveness/stream"
        self.http_port, self.grpc_port = (int(it.split(":")[-1]) for it in (self.url, self.grpc))
        # It sends the first key. Tests of TLS bring a client that verifies.
        self.http = httpx.Client(
            base_url=self.url, headers=self.headers, timeout=60, verify=False, trust_env=False
        )

    def logged(self, message, **fields):
        """The log's records with this message and these fields."""
        records = (json.loads(line) for line in list(self.lines) if line.startswith("{"))
        return [it for it in records if {"message": message, **fields}.items() <= it.items()]

    def metric(self, name, **labels):
        """The sum of the samples of livegate_<name> that have these labels."""
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == f"livegate_{name}" and labels.items() <= sample.labels.items()
        )


@contextmanager
def running_server(*, env=None, cwd=None, **settings):
    """`python -m livegate serve` on free loopback ports; keywords become LIVEGATE_* variables."""
    settings = {"http_port": 0, "grpc_port": 0, "device": "cpu", "workers": 2, **settings}
    variables = {
        **{name: it for name, it in os.environ.items() if not name.startswith("LIVEGATE_")},
        **{f"LIVEGATE_{name.upper()}": str(value) for name, value in settings.items()},
        **(env or {}),
    }
    with subprocess.Popen(
        [sys.executable, "-m", "livegate", "serve"],
        env=variables,
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        server = Server(process, variables.get("LIVEGATE_API_KEYS", "").split(",")[0])
        try:
            server.wait_until_ready()
            with server.http:
                yield server
        finally:
            process.kill()
            server.reader.join()


def eventually(condition, seconds=30):
    """Wait for a condition to hold, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value
