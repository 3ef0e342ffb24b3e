"""Gathers the calls that many threads make to one network into batches."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from livegate.vision.geometry import Floats, Pixels

Shape = tuple[int, ...]
Network = Callable[[Pixels], list[Floats]]
"""A batch in, the graph's outputs out. Safe to call from many threads."""

# cuDNN plans again for each new shape, so every batch is padded to one of these.
BATCH_SIZES = (1, 4, 8, 16, 32)
MAX_WAIT_SECONDS = 0.002


@dataclass(frozen=True, eq=False)
class _Row:
    pixels: Pixels
    queued_at: float = field(default_factory=time.monotonic)
    outputs: Future[list[Floats]] = field(default_factory=Future)


class Batcher:
    """A `Network` that runs on one thread of its own, since CUDA's handles are per thread.

    A batch starts when it is full, or when its oldest row has waited `max_wait_seconds`. Rows that
    arrive while one runs form the next, so batches grow with the load.
    """

    def __init__(
        self,
        network: Network,
        on_batch: Callable[[int], None],
        sizes: Sequence[int] = BATCH_SIZES,
        max_wait_seconds: float = MAX_WAIT_SECONDS,
    ) -> None:
        self._network, self._on_batch = network, on_batch
        self._sizes, self._max_wait_seconds = sizes, max_wait_seconds
        self._waiting: defaultdict[Shape, list[_Row]] = defaultdict(list)
        self._arrived = threading.Condition()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="batcher")

    def __call__(self, batch: Pixels) -> list[Floats]:
        rows = [_Row(pixels) for pixels in batch]
        with self._arrived:
            for row in rows:
                self._thread.submit(self._run_next, row.pixels.shape)
                self._waiting[row.pixels.shape].append(row)
            self._arrived.notify()
        answers = [row.outputs.result() for row in rows]
        return [np.stack(output) for output in zip(*answers, strict=True)]

    def warm_up(self, shape: Shape) -> None:
        for size in self._sizes:
            self._thread.submit(self._network, np.zeros((size, *shape), np.uint8)).result()

    def close(self) -> None:
        """Answer the calls that wait; later ones raise RuntimeError."""
        self._thread.shutdown()

    def _run_next(self, shape: Shape) -> None:
        rows = self._take(shape)
        if not rows:  # they went with an earlier batch
            return
        try:
            size = next(size for size in self._sizes if size >= len(rows))
            batch = np.zeros((size, *shape), np.uint8)
            np.stack([row.pixels for row in rows], out=batch[: len(rows)])
            outputs = self._network(batch)
            answers = [[output[index] for output in outputs] for index in range(len(rows))]
            self._on_batch(len(rows))
        except Exception as error:
            for row in rows:
                row.outputs.set_exception(error)
        else:
            for row, answer in zip(rows, answers, strict=True):
                row.outputs.set_result(answer)

    def _take(self, shape: Shape) -> list[_Row]:
        most = self._sizes[-1]
        with self._arrived:
            waiting = self._waiting[shape]
            if waiting:
                left = waiting[0].queued_at + self._max_wait_seconds - time.monotonic()
                self._arrived.wait_for(lambda: len(waiting) >= most, left)
            rows, waiting[:] = waiting[:most], waiting[most:]
        return rows
