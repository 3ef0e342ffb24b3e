"""50,000 mixed requests and 2,000 sessions: memory must stay flat, and no session may be left."""

import asyncio
import random
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.figures import Findings, Spread, Target, number
from benchmarks.inputs import Frames, jpeg
from benchmarks.servers import KEY
from benchmarks.setting import Setting
from benchmarks.wire import FORMS, PROTOCOLS, Answer, Call, Protocol, Wire, at_once, connected
from livegate_training.table import Table

_PARTS = 10
_CONNECTIONS = 8


@dataclass(frozen=True, eq=False)
class _Kind:
    """`count` is for the whole soak; each is one of `calls`, at random."""

    name: str
    count: int
    expected: str
    calls: list[Call]


async def _abandon(wire: Wire, protocol: Protocol, frames: Frames) -> Answer:
    async def never_ending() -> AsyncIterator[tuple[float, bytes]]:
        async for frame in at_once(frames):
            yield frame
        await asyncio.Event().wait()

    async with aclosing(wire.updates(protocol, never_ending())) as updates:
        await anext(updates)
    return Answer("abandoned", 0)


def _mix(setting: Setting, wire: Wire) -> list[_Kind]:
    """Mostly cheap calls: a leak on the way in or out does not need the networks to show."""
    inputs, clip = setting.inputs, setting.inputs.clip(1)
    blank, still = jpeg(np.full((240, 320, 3), 128, np.uint8)), inputs.vga.file
    with_face, without = clip.frames[:12:3], [(0.0, blank), (100.0, blank)]

    def requests(*files: bytes, key: str = KEY) -> list[Call]:
        posts = [wire.post(form, file, key) for file in files for form in FORMS]
        return posts + [wire.check(file, key) for file in files]

    def finished(frames: Frames) -> list[Call]:
        return [wire.recording(protocol, frames) for protocol in PROTOCOLS]

    def abandoned(frames: Frames) -> list[Call]:
        return [partial(_abandon, wire, protocol, frames) for protocol in PROTOCOLS]

    return [
        _Kind("VGA photo with a face", 400, "ok", requests(*inputs.webcam_stills[::8])),
        _Kind("12 MP photo", 40, "ok", requests(inputs.large_photo.file)),
        _Kind("1 s clip", 40, "ok", requests(clip.file)),
        _Kind("photo with no face", 3_520, "ok", requests(blank)),
        _Kind("truncated JPEG", 15_000, "undecodable", requests(still[: len(still) // 4])),
        _Kind("truncated clip", 1_000, "undecodable", requests(clip.file[:20_000])),
        _Kind("not a picture", 15_000, "unsupported_media", requests(b"plain text\n" * 2000)),
        _Kind("wrong key", 15_000, "unauthorized", requests(blank, key="not-the-key")),
        _Kind("session with a face", 60, "ok", finished(with_face)),
        _Kind("session with no face", 1_340, "ok", finished(without)),
        _Kind("abandoned session with a face", 100, "abandoned", abandoned(with_face)),
        _Kind("abandoned session with no face", 500, "abandoned", abandoned(without)),
    ]


async def _play(turns: list[tuple[_Kind, Call]], outcomes: Counter[tuple[_Kind, str]]) -> None:
    async def connection() -> None:
        while turns:
            kind, call = turns.pop()
            outcomes[kind, (await call()).code] += 1

    await asyncio.gather(*(connection() for _ in range(_CONNECTIONS)))


async def _sessions_left(wire: Wire) -> float:
    """Hanging up takes a moment to arrive; the idle limit, which would hide a leak, is longer."""
    for _ in range(20):
        if not (left := await wire.metric("sessions")):
            break
        await asyncio.sleep(0.1)
    return left


async def run(setting: Setting) -> Findings:
    outcomes: Counter[tuple[_Kind, str]] = Counter()
    memory, left, chance = [], [], random.Random(0)
    with setting.livegate(setting.server_cores) as server:
        async with connected(server) as wire:
            mix = _mix(setting, wire)
            for _ in range(_PARTS):
                share = _PARTS * (50 if setting.quick else 1)
                turns = [
                    (kind, chance.choice(kind.calls))
                    for kind in mix
                    for _ in range(kind.count // share)
                ]
                chance.shuffle(turns)
                await _play(turns, outcomes)
                left.append(await _sessions_left(wire))
                memory.append(server.memory_mb())

    table = Table(
        "Soak",
        ["kind", "outcome", "calls"],
        [
            [kind.name, code, f"{count:,}"]
            for kind in mix
            for (own, code), count in outcomes.items()
            if own is kind
        ],
        keys=2,
        note="Requests go as the three POST forms and `Check`, and sessions over gRPC and "
        f"WebSocket, {_CONNECTIONS} at a time. The first tenth is the warm-up. "
        f"MB after each tenth: {', '.join(map(number, memory))}.",
    )
    wrong = sum(count for (kind, code), count in outcomes.items() if code != kind.expected)
    growth = Spread.of([100 * (memory[-1] / memory[0] - 1)])
    zeroes = {"sessions left open": max(left), "unexpected outcomes": wrong}
    targets = [Target(measure="soak: memory growth, %", bound="under", goal=5, measured=growth)]
    targets += [
        Target(measure=f"soak: {name}", bound="at most", goal=0, measured=Spread.of([value]))
        for name, value in zeroes.items()
    ]
    return Findings(tables=[table], targets=targets)
