"""Every interface on every kind of input, one call at a time, and where the time goes."""

import time
from collections import defaultdict

from benchmarks.commands import timed_command
from benchmarks.figures import Findings, Spread, Target, number, p50_and_p99, percentile_ms
from benchmarks.inputs import FULL_HD, Sample
from benchmarks.load import Round, closed_loop
from benchmarks.machine import peak_mb, pinned, reset_peak
from benchmarks.setting import Setting
from benchmarks.wire import FORMS, Answer, Call, Wire, connected
from livegate import Liveness
from livegate.inference.observer import Observer
from livegate_training.table import Table

_STAGES = ("decode", "detect", "quality", "frame", "temporal")


class _Stages(Observer):
    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)

    def stage(self, name: str, seconds: float) -> None:
        self.seconds[name] += seconds

    def shares(self, total: float) -> list[str]:
        """Of the time since the last call."""
        spent = [self.seconds.pop(name, 0.0) for name in _STAGES]
        return [f"{part / total:.1%}" for part in (*spent, total - sum(spent))]


async def _repeat(setting: Setting, call: Call) -> Round:
    return await closed_loop([call], 1, setting.seconds / 2)


async def _library(setting: Setting, liveness: Liveness, sample: Sample) -> Round:
    async def call() -> Answer:
        start = time.perf_counter()
        liveness.check(sample.file)
        return Answer("ok", time.perf_counter() - start)

    with pinned(setting.one_core):
        return await _repeat(setting, call)


async def _cold(setting: Setting, sample: Sample) -> tuple[Round, float]:
    (path := setting.scratch / "capture").write_bytes(sample.file)
    peaks = []

    async def call() -> Answer:
        arguments = "check", str(path), *setting.model_flags
        done = timed_command(setting.one_core, *arguments, statuses=(0, 1))
        peaks.append(done.peak_mb)
        return Answer("ok", done.seconds)

    return await closed_loop([call], 1, setting.seconds), max(peaks)


def _remote_calls(wire: Wire, sample: Sample) -> dict[str, Call]:
    return {f"POST {form}": wire.post(form, sample.file) for form in FORMS} | {
        "Check": wire.check(sample.file),
        "Stream": wire.recording("gRPC", sample.frames),
        "WebSocket": wire.recording("WebSocket", sample.frames),
    }


def _row(name: str, timed: Round, peak: float | None) -> list[str]:
    figures = [*p50_and_p99(timed.latencies), number(timed.per_second)]
    return [name, str(len(timed.answers)), *figures, number(peak) if peak else "-"]


def _cold_target(cold: Round) -> Target:
    measure = "`livegate check` on one photo from a cold process, s"
    return Target(measure=measure, bound="under", goal=0.7, measured=Spread.of(cold.latencies))


async def _overheads(setting: Setting, wire: Wire) -> list[Target]:
    targets, stills = [], setting.inputs.webcam_stills[:: 16 if setting.quick else 1]
    calls = {
        "HTTP": [wire.post("raw", still) for still in stills],
        "gRPC": [wire.check(still) for still in stills],
    }
    for protocol in calls:
        answers = [(await call()).require_ok() for call in calls[protocol]]
        extra = [answer.seconds - answer.library_seconds for answer in answers]
        quartiles = Spread.of(percentile_ms(extra, percent) for percent in (25, 50, 75))
        measure = f"cost of {protocol} over the library call, ms (quartiles)"
        targets.append(Target(measure=measure, bound="under", goal=1, measured=quartiles))
    return targets


async def run(setting: Setting) -> Findings:
    inputs, stages = setting.inputs, _Stages()
    with pinned(setting.cores):
        long_clip = inputs.clip(1 if setting.quick else 15, FULL_HD)
        samples = [inputs.vga, inputs.large_photo, inputs.clip(2), long_clip]
    liveness = Liveness(setting.model, device="cpu", observer=stages)
    liveness.warm_up()
    findings, shares = Findings(), []
    with setting.livegate(setting.one_core) as server:
        async with connected(server) as wire:
            for call in _remote_calls(wire, inputs.vga).values():
                await call()
            for sample in samples:
                rounds = {"library": await _library(setting, liveness, sample)}
                shares.append([sample.name, *stages.shares(rounds["library"].seconds)])
                rounds["CLI"], cold_peak = await _cold(setting, sample)
                peaks = {"CLI": cold_peak}
                for name, call in _remote_calls(wire, sample).items():
                    reset_peak(server.pid)
                    rounds[name] = await _repeat(setting, call)
                    peaks[name] = peak_mb(server.pid)
                columns = ["interface", "calls", "p50 ms", "p99 ms", "calls/s", "peak MB"]
                rows = [_row(name, timed, peaks.get(name)) for name, timed in rounds.items()]
                title = f"{sample.name} of {number(len(sample.file) / 1000)} kB, one core"
                findings.tables.append(Table(title, columns, rows))
                if sample is inputs.vga:
                    findings.targets = [
                        _cold_target(rounds["CLI"]),
                        *await _overheads(setting, wire),
                    ]
    note = "`other` is reading headers, tracking, and for a clip the video codec."
    columns = ["input", *_STAGES, "other"]
    findings.tables.append(
        Table("Each stage's share of a library call", columns, shares, note=note)
    )
    return findings
