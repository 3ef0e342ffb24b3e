"""Four times as many calls as a server can answer."""

from benchmarks.figures import Findings, Spread, Target, number, p50_and_p99, percentile_ms
from benchmarks.load import closed_loop, open_loop
from benchmarks.machine import peak_mb, reset_peak
from benchmarks.setting import Setting
from benchmarks.wire import connected
from livegate_training.table import Table


async def run(setting: Setting) -> Findings:
    seconds = 4 * setting.seconds
    with setting.livegate(setting.one_core) as server:
        async with connected(server) as wire:
            calls = [wire.post("raw", still) for still in setting.inputs.webcam_stills]
            await calls[0]()
            capacity = (await closed_loop(calls, 2, setting.seconds / 2)).per_second
            before = server.memory_mb()
            reset_peak(server.pid)
            answers = await open_loop(calls, 4 * capacity, seconds)
            peak = peak_mb(server.pid)
    times: dict[str, list[float]] = {"ok": [], "overloaded": []}
    for answer in answers:
        times.setdefault(answer.code, []).append(answer.seconds)
    table = Table(
        "Four times capacity, one core",
        ["outcome", "calls", "p50 ms", "p99 ms", "slowest ms"],
        [
            [code, str(len(own)), *p50_and_p99(own), number(percentile_ms(own, 100))]
            for code, own in times.items()
            if own
        ],
        note=f"{number(4 * capacity)} calls a second for {seconds:g} s, at the default limits. "
        f"Memory: {number(before)} MB before, and {number(peak)} MB at the peak.",
    )
    others = Spread.of([len(answers) - len(times["ok"]) - len(times["overloaded"])])
    measure = "four times capacity: answers other than 200 and 503"
    targets = [Target(measure=measure, bound="at most", goal=0, measured=others)]
    if times["overloaded"]:
        refusals = Spread.of([percentile_ms(times["overloaded"], 99)])
        measure = "four times capacity: p99 of a 503, ms"
        targets.append(Target(measure=measure, bound="under", goal=100, measured=refusals))
    return Findings(tables=[table], targets=targets)
