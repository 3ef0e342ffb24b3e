"""How many live 15 fps VGA streams one core holds, with updates under 150 ms at p99."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Iterator
from itertools import count, cycle

from benchmarks.figures import Findings, Spread, Target, number, p50_and_p99, percentile_ms
from benchmarks.setting import Setting
from benchmarks.wire import PROTOCOLS, Protocol, Wire, connected
from livegate_training.table import Table

Visitors = Iterator[list[bytes]]

_FPS = 15
_STEPS = (1, 2, 3, 4, 5, 6, 8, 12, 16, 20, 24, 32, 48, 64)
_SLOWEST_MS = 150
# A session analyses ten frames a second. A server that drops most of them holds nothing.
_FEWEST_UPDATES_PER_SECOND = 8


async def kiosk(
    wire: Wire, protocol: Protocol, visitors: Visitors, start: float, end: float, fps: int = _FPS
) -> list[float]:
    """A session for each visitor in turn. It gives each update's delay from its capture."""
    ticks = count()

    async def camera(pictures: list[bytes]) -> AsyncIterator[tuple[float, bytes]]:
        for tick in ticks:
            due = start + tick / fps
            if due >= end:
                return
            if due > time.perf_counter() - 1 / fps:  # a camera keeps no frame between sessions
                await asyncio.sleep(due - time.perf_counter())
                yield 1000 * (due - start), pictures[tick % len(pictures)]

    delays = []
    while time.perf_counter() < end - 1 / fps:
        async for time_ms in wire.updates(protocol, camera(next(visitors))):
            delays.append(time.perf_counter() - start - time_ms / 1000)
    return delays


async def _delays(
    wire: Wire, protocol: Protocol, visitors: Visitors, streams: int, seconds: float
) -> list[float]:
    """The kiosks start one by one over a second, as unrelated cameras would."""
    starts = [time.perf_counter() + 0.05 + index / streams for index in range(streams)]

    async def later(start: float) -> list[float]:
        await asyncio.sleep(start - time.perf_counter())
        return await kiosk(wire, protocol, visitors, start, start + seconds)

    return [delay for own in await asyncio.gather(*map(later, starts)) for delay in own]


async def run(setting: Setting) -> Findings:
    everyone, seconds = setting.inputs.visitors(_FPS), 3 * setting.seconds
    random.Random(0).shuffle(everyone)
    rows, targets = [], []
    with setting.livegate(setting.one_core) as server:
        async with connected(server) as wire:
            for protocol in PROTOCOLS:
                await wire.recording(protocol, setting.inputs.vga.frames)()
                most = 0
                for streams in _STEPS:
                    delays = await _delays(wire, protocol, cycle(everyone), streams, seconds)
                    rate = len(delays) / streams / seconds
                    held = (
                        rate >= _FEWEST_UPDATES_PER_SECOND
                        and percentile_ms(delays, 99) < _SLOWEST_MS
                    )
                    figures = [*p50_and_p99(delays), number(rate), "yes" if held else "no"]
                    rows.append([protocol, str(streams), *figures])
                    if not held:
                        break
                    most = streams
                measure = f"15 fps VGA streams held per core, {protocol}"
                measured = Spread.of([most])
                targets.append(
                    Target(measure=measure, bound="at least", goal=20, measured=measured)
                )
    table = Table(
        "Live streams on one core",
        ["protocol", "streams", "update p50 ms", "update p99 ms", "updates/s each", "held"],
        rows,
        keys=2,
        note=f"Held means a p99 under {_SLOWEST_MS} ms, with {_FEWEST_UPDATES_PER_SECOND} updates "
        "a second or more. At each result, a stream starts a new session with the next visitor.",
    )
    return Findings(tables=[table], targets=targets)
