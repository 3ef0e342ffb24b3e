"""What a clip ten times as long costs in time and memory."""

from benchmarks.figures import Findings, Spread, Target, number
from benchmarks.machine import peak_mb, pinned, reset_peak
from benchmarks.setting import Setting
from benchmarks.wire import connected
from livegate_training.table import Table


async def run(setting: Setting) -> Findings:
    seconds = 1 if setting.quick else 2
    with pinned(setting.cores):
        clips = [setting.inputs.clip(seconds), setting.inputs.clip(10 * seconds)]
    times: list[list[float]] = [[], []]
    peaks: list[list[float]] = [[], []]
    with setting.livegate(setting.one_core) as server:
        async with connected(server) as wire:
            await wire.post("raw", clips[0].file)()
            for _ in range(setting.rounds):
                for clip, own_times, own_peaks in zip(clips, times, peaks, strict=True):
                    reset_peak(server.pid)
                    own_times.append((await wire.post("raw", clip.file)()).require_ok().seconds)
                    own_peaks.append(peak_mb(server.pid) - len(clip.file) / 1e6)

    def ratio(what: str, goal: float, figures: list[list[float]]) -> Target:
        measured = Spread.of(long / short for short, long in zip(*figures, strict=True))
        measure = f"a clip ten times as long: times the {what}"
        return Target(measure=measure, bound="at most", goal=goal, measured=measured)

    rows = [
        [clip.name, number(len(clip.file) / 1e6), str(Spread.of(time)), str(Spread.of(peak))]
        for clip, time, peak in zip(clips, times, peaks, strict=True)
    ]
    columns = ["input", "its MB", "seconds", "server's peak MB beyond the clip"]
    # Only the first short clip met a server that had not yet seen a long one.
    fresh = [[peaks[0][0]] * setting.rounds, peaks[1]]
    return Findings(
        tables=[Table("A posted clip's length, one core", columns, rows)],
        targets=[ratio("time", 10, times), ratio("memory beyond its bytes", 1.05, fresh)],
    )
