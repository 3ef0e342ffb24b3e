"""The shapes of load. Each ends by itself."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from benchmarks.wire import Answer, Call


@dataclass(frozen=True)
class Round:
    answers: list[Answer]
    seconds: float

    @property
    def per_second(self) -> float:
        return len(self.answers) / self.seconds

    @property
    def latencies(self) -> list[float]:
        return [answer.seconds for answer in self.answers]


async def closed_loop(calls: Sequence[Call], connections: int, seconds: float) -> Round:
    """Each connection calls again as soon as it is answered. A failed call stops the benchmark."""
    turns, answers = cycle(calls), list[Answer]()
    start = time.perf_counter()

    async def connection() -> None:
        while time.perf_counter() - start < seconds:
            answers.append((await next(turns)()).require_ok())

    await asyncio.gather(*(connection() for _ in range(connections)))
    return Round(answers, time.perf_counter() - start)


async def open_loop(calls: Sequence[Call], per_second: float, seconds: float) -> list[Answer]:
    """Calls arrive at a steady rate, answered or not."""
    turns, start, pending = cycle(calls), time.perf_counter(), []
    for index in range(round(per_second * seconds)):
        await asyncio.sleep(start + index / per_second - time.perf_counter())
        pending.append(asyncio.ensure_future(next(turns)()))
    return await asyncio.gather(*pending)
