"""The threads that run the synchronous core, shared fairly between streams, photos and clips."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

from livegate.errors import Overloaded

T = TypeVar("T")

SLICE_SECONDS = 0.02
# A live frame overtakes whatever has waited less than this: first, yet starving nothing.
HEAD_START_SECONDS = 0.5
# Each paused clip keeps its decoder's memory, so past this many no new check starts.
MAX_PAUSED = 4


class Lane(Enum):
    LIVE = auto()  # a step of a live stream
    RECORDED = auto()  # a step of a recorded stream
    CHECK = auto()  # a check that has not started
    PAUSED = auto()  # a check that has used up a slice


@dataclass(eq=False)
class _Job:
    steps: Generator[None, None, Any]
    future: asyncio.Future[Any]
    lane: Lane
    queued_at: float = 0.0

    @property
    def due(self) -> float:
        return self.queued_at - (HEAD_START_SECONDS if self.lane is Lane.LIVE else 0)


class Pool:
    """Cancelling a wait drops its work: before it starts, or between two of its steps."""

    def __init__(
        self, workers: int, max_wait_seconds: float, on_wait: Callable[[float], None]
    ) -> None:
        self._max_wait_seconds = max_wait_seconds
        self._on_wait = on_wait
        self._lanes: dict[Lane, deque[_Job]] = {lane: deque() for lane in Lane}
        self._changed = threading.Condition()
        self._closed = False
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(workers)]
        for thread in self._threads:
            thread.start()

    @property
    def depth(self) -> int:
        return sum(map(len, self._lanes.values()))

    async def run(self, steps: Generator[None, None, T], lane: Lane = Lane.CHECK) -> T:
        """Run a generator to its end, letting other work in between its steps."""
        loop = asyncio.get_running_loop()
        future: asyncio.Future[T] = loop.create_future()
        job = _Job(steps, future, lane)
        timer = loop.call_later(self._max_wait_seconds, self._withdraw, job)
        self._enqueue(job)
        try:
            return await future
        except asyncio.CancelledError:
            self._withdraw(job)
            raise
        finally:
            timer.cancel()

    async def call(self, function: Callable[[], T], lane: Lane) -> T:
        def one_step() -> Generator[None, None, T]:
            yield from ()
            return function()

        return await self.run(one_step(), lane)

    def close(self, wait_seconds: float) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        deadline = time.monotonic() + wait_seconds
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _enqueue(self, job: _Job) -> None:
        with self._changed:
            job.queued_at = time.monotonic()
            self._lanes[job.lane].append(job)
            self._changed.notify()

    def _withdraw(self, job: _Job) -> None:
        """Take back a job that has not started."""
        with self._changed:
            if job.lane is Lane.PAUSED or job not in self._lanes[job.lane]:
                return
            self._lanes[job.lane].remove(job)
        _settle(job.future, None, Overloaded("the work waited too long: try again shortly"))

    def _next(self) -> _Job | None:
        full = len(self._lanes[Lane.PAUSED]) >= MAX_PAUSED
        heads = (
            jobs[0]
            for lane, jobs in self._lanes.items()
            if jobs and not (full and lane is Lane.CHECK)
        )
        return min(heads, key=lambda job: job.due, default=None)

    def _work(self) -> None:
        while job := self._take():
            self._advance(job)
            del job  # an idle thread must not keep an upload alive

    def _take(self) -> _Job | None:
        with self._changed:
            while not self._closed:
                if job := self._next():
                    self._lanes[job.lane].popleft()
                    if self.depth:
                        self._changed.notify()
                    return job
                self._changed.wait()
        return None

    def _advance(self, job: _Job) -> None:
        started = time.monotonic()
        if job.lane is not Lane.PAUSED:
            self._on_wait(started - job.queued_at)
        value, error = None, None
        try:
            while not job.future.done():
                next(job.steps)
                if self.depth and time.monotonic() - started > SLICE_SECONDS:
                    with self._changed:
                        job.lane = Lane.PAUSED
                        self._enqueue(job)
                    return
            job.steps.close()
        except StopIteration as end:
            value = end.value
        except Exception as raised:
            # Without this frame, the traceback forms no cycle that would hold on to the upload.
            error = raised.with_traceback(raised.__traceback__ and raised.__traceback__.tb_next)
        if not job.future.done():
            job.future.get_loop().call_soon_threadsafe(_settle, job.future, value, error)


def _settle(future: asyncio.Future[Any], value: object, error: Exception | None) -> None:
    if future.done():
        return
    if error is None:
        future.set_result(value)
    else:
        future.set_exception(error)
