"""The baseline behind LitServe, which takes a photo as a form or as JSON but not as a raw body."""

import base64
import os
from typing import Any

import litserve

from benchmarks.baseline.peers import ROUTE, pipeline_of_worker
from benchmarks.machine import cores
from benchmarks.servers import HOST


class Api(litserve.LitAPI):  # type: ignore[misc]
    def setup(self, device: str) -> None:
        self._pipeline = pipeline_of_worker()

    def predict(self, request: dict[str, Any]) -> dict[str, float | None]:
        return self._pipeline.check(base64.b64decode(request["image"]))


if __name__ == "__main__":
    server = litserve.LitServer(
        Api(api_path=ROUTE), accelerator="cpu", workers_per_device=len(cores())
    )
    port = os.environ["PEER_PORT"]
    server.run(host=HOST, port=port, log_level="warning", generate_client_file=False)
