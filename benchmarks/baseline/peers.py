"""Starts the baseline behind LitServe or mosec, with one worker a core."""

import os
import sys
from contextlib import AbstractContextManager
from pathlib import Path

from benchmarks.baseline.pipeline import Pipeline
from benchmarks.servers import HOST, Server, free_port, running
from benchmarks.setting import Setting

ROUTE = "/v1/liveness"


def serving(module: str, setting: Setting) -> AbstractContextManager[Server]:
    port = free_port()
    variables = {
        "PEER_PORT": str(port),
        "PEER_NETWORKS": str(setting.baseline_networks),
        "PEER_MODEL": str(setting.model or ""),
        "TMPDIR": str(setting.scratch),
        # mosec reads these. Its time limit would turn a slow answer into a failure.
        "MOSEC_ADDRESS": HOST,
        "MOSEC_PORT": str(port),
        "MOSEC_TIMEOUT": "60000",
    }
    command = [sys.executable, "-m", f"benchmarks.baseline.{module}"]
    return running(command, setting.server_cores, port, variables=variables)


def pipeline_of_worker() -> Pipeline:
    model = os.environ["PEER_MODEL"]
    return Pipeline(Path(os.environ["PEER_NETWORKS"]), Path(model) if model else None)
