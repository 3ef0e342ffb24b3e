"""The hook through which a server or a benchmark sees where the time goes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Observer:
    """Ignores everything; override what you need. It is called from many threads."""

    def stage(self, name: str, seconds: float) -> None:
        """One stage of one frame ended: decode, detect, quality, frame or temporal."""

    def batch(self, model: str, size: int) -> None:
        """A model ran on a batch of this size."""

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.stage(name, time.perf_counter() - start)
