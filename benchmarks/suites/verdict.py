"""How much video a live stream needs for its verdict, and whether a fast camera falls behind."""

import time
from itertools import repeat
from pathlib import Path
from statistics import median

from benchmarks.figures import Findings, Spread, Target, number, p50_and_p99, percentile_ms
from benchmarks.setting import Setting
from benchmarks.suites.streams import kiosk
from benchmarks.wire import PROTOCOLS, connected
from livegate import Liveness
from livegate_training.data.reading import clip_frames
from livegate_training.table import Table

_FPS, _FAST_FPS = 15, 120


def _decided_ms(liveness: Liveness, file: Path) -> float:
    """The time of the deciding frame of a clip sent at 15 fps; infinite if it ends first."""
    session, tick = liveness.session(), 0
    for time_ms, picture in clip_frames(file):
        while (due_ms := tick * 1000 / _FPS) <= time_ms:
            if session.push(picture, due_ms).done:
                return due_ms
            tick += 1
    return float("inf")


async def run(setting: Setting) -> Findings:
    manifest, liveness = setting.inputs.manifest, Liveness(setting.model, device="cpu")
    clips = [clip for clip in manifest.clips if clip.split == "test"][:: 6 if setting.quick else 1]
    decided = [_decided_ms(liveness, manifest.file(clip)) for clip in clips]
    pictures, rows = [frame for _, frame in setting.inputs.clip(8).frames], []
    with setting.livegate(setting.one_core) as server:
        async with connected(server) as wire:
            for protocol in PROTOCOLS:
                start = time.perf_counter()
                end = start + 2 * setting.seconds
                delays = await kiosk(wire, protocol, repeat(pictures), start, end, _FAST_FPS)
                halves = delays[: len(delays) // 2], delays[len(delays) // 2 :]
                medians = (number(percentile_ms(half, 50)) for half in halves)
                rows.append([protocol, *p50_and_p99(delays), *medians])
    table = Table(
        f"A {_FAST_FPS} fps sender, one core",
        ["protocol", "update p50 ms", "update p99 ms", "p50, first half", "p50, second half"],
        rows,
        note="An update's delay runs from its frame's capture; a backlog would make it grow. "
        f"At {_FPS} fps, {sum(it < 1000 for it in decided)} of the {len(clips)} `test` clips are "
        "decided within their first second.",
    )
    measure = f"video until the verdict at {_FPS} fps, median ms"
    measured = Spread.of([median(decided)])
    target = Target(measure=measure, bound="under", goal=1000, measured=measured)
    return Findings(tables=[table], targets=[target])
