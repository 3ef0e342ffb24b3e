import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from livegate.inference.batching import Batcher


class Sums:
    """A network that gives each row's sum and first value, and notes how it was called."""

    def __init__(self):
        self.shapes, self.threads = [], set()

    def __call__(self, batch):
        self.shapes.append(batch.shape)
        self.threads.add(threading.get_ident())
        if (batch == 255).any():
            raise MemoryError("the device is full")
        return [batch.sum(1), batch[:, 0]]


def row(value, width=3):
    return np.full((1, width), value, np.uint8)


def test_a_full_batch_starts_without_waiting_and_each_caller_gets_its_own_row():
    network, sizes = Sums(), []
    batcher = Batcher(network, sizes.append, sizes=(1, 8), max_wait_seconds=600)
    with ThreadPoolExecutor(8) as callers:
        answers = list(callers.map(batcher, map(row, range(16)), timeout=60))
    assert [(total.tolist(), first.tolist()) for total, first in answers] == [
        ([3 * value], [value]) for value in range(16)
    ]
    assert sizes == [8, 8]


def test_a_partial_batch_is_padded_and_a_long_one_is_split():
    network, sizes = Sums(), []
    batcher = Batcher(network, sizes.append, sizes=(1, 4))
    totals, _ = batcher(np.concatenate([row(value) for value in range(6)]))
    assert totals.tolist() == [0, 3, 6, 9, 12, 15]
    assert (network.shapes, sizes) == ([(4, 3), (4, 3)], [4, 2])


def test_mixed_shapes_run_only_at_warmed_shapes_and_on_the_warmed_thread():
    network = Sums()
    batcher = Batcher(network, lambda _: None)
    for width in (3, 5):
        batcher.warm_up((width,))
    warmed = set(network.shapes)
    calls = [(value, (3, 5)[value % 2]) for value in range(200)]
    with ThreadPoolExecutor(50) as callers:
        totals = list(callers.map(lambda call: batcher(row(*call))[0].item(), calls, timeout=60))
    assert totals == [value * width for value, width in calls]
    assert set(network.shapes) == warmed
    assert len(network.threads) == 1


def test_a_failure_reaches_every_caller_of_its_batch_and_no_later_one():
    batcher = Batcher(Sums(), lambda _: None, sizes=(2,), max_wait_seconds=600)
    with ThreadPoolExecutor(2) as callers:
        failed = [callers.submit(batcher, row(value)) for value in (1, 255)]
        assert [type(call.exception(60)) for call in failed] == [MemoryError, MemoryError]
        assert [it[0].item() for it in callers.map(batcher, [row(1), row(2)])] == [3, 6]


def test_a_call_after_closing_fails_and_does_not_hang():
    batcher = Batcher(Sums(), lambda _: None)
    batcher.close()
    with pytest.raises(RuntimeError):
        batcher(row(1))
