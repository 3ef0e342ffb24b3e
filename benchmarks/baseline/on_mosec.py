"""The baseline behind mosec, which takes a photo as a raw body."""

import mosec

from benchmarks.baseline.peers import ROUTE, pipeline_of_worker
from benchmarks.machine import cores


class Worker(mosec.Worker):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._pipeline = pipeline_of_worker()

    def deserialize(self, data: bytes) -> bytes:
        return data

    def forward(self, data: bytes) -> dict[str, float | None]:
        return self._pipeline.check(data)


if __name__ == "__main__":
    server = mosec.Server()
    server.append_worker(Worker, num=len(cores()), route=ROUTE)
    server.run()
