"""POST throughput on CUDA, where there is a GPU."""

from benchmarks.figures import Findings, Spread, Target, number, percentile_ms
from benchmarks.load import closed_loop
from benchmarks.setting import Setting
from benchmarks.wire import connected
from livegate import DeviceError, Liveness
from livegate_training.table import Table

_CONNECTIONS = 64
_DECODING_CORES = 16


async def run(setting: Setting) -> Findings:
    try:
        Liveness(setting.model, device="cuda").close()
    except DeviceError as error:
        return Findings(skipped=f"The GPU benchmark has not been run: {error.detail}.")
    return await measure(setting, "cuda")


async def measure(setting: Setting, device: str) -> Findings:
    cores = setting.cores[:_DECODING_CORES]
    with setting.livegate(cores, device) as server:
        async with connected(server) as wire:
            calls = [wire.post("raw", still) for still in setting.inputs.webcam_stills]
            _warm_up, *rounds = [
                await closed_loop(calls, _CONNECTIONS, setting.seconds)
                for _ in range(1 + setting.rounds)
            ]
            batch = await wire.metric("batch_size_sum") / await wire.metric("batch_size_count")
    rate = Spread.of(it.per_second for it in rounds)
    p50, p99 = (Spread.of(percentile_ms(it.latencies, p) for it in rounds) for p in (50, 99))
    table = Table(
        f"POST of VGA stills at {_CONNECTIONS} connections on a GPU",
        ["cores", "checks/s", "p50 ms", "p99 ms", "mean batch"],
        [[str(len(cores)), str(rate), str(p50), str(p99), number(batch)]],
    )
    return Findings(
        tables=[table],
        targets=[
            Target(measure="GPU: VGA checks a second", bound="at least", goal=2000, measured=rate),
            Target(measure="GPU: p99, ms", bound="under", goal=50, measured=p99),
        ],
    )
