"""POST throughput at 16 connections, against the baseline behind LitServe and mosec."""

import asyncio
import random
from contextlib import ExitStack

from benchmarks.baseline.peers import serving
from benchmarks.figures import Comparison, Findings, Spread, Target, number, percentile_ms
from benchmarks.load import Round, closed_loop
from benchmarks.servers import Server
from benchmarks.setting import Setting
from benchmarks.wire import Form, connected
from livegate_training.table import Table

_CONNECTIONS = 16
_WARM_UP_TRIES = 120
_FORMS: dict[str, Form] = {"livegate": "raw", "LitServe": "JSON", "mosec": "raw"}


async def _round(setting: Setting, server: Server, form: Form, warming: bool = False) -> Round:
    """On new connections, since a paused server comes back to find its old ones expired."""
    server.resume()
    async with connected(server) as wire:
        calls = [wire.post(form, still) for still in setting.inputs.webcam_stills]
        random.Random(0).shuffle(calls)  # a round may end before it has been through them all
        for _ in range(_WARM_UP_TRIES):  # a peer listens before its workers have loaded
            if (await calls[0]()).code == "ok":
                break
            await asyncio.sleep(0.5)
        timed = await closed_loop(calls, _CONNECTIONS, setting.seconds / (4 if warming else 1))
    server.pause()
    return timed


async def _measure(setting: Setting) -> tuple[dict[str, list[Round]], dict[str, float]]:
    starts = {
        "livegate": setting.livegate(setting.server_cores),
        "LitServe": serving("on_litserve", setting),
        "mosec": serving("on_mosec", setting),
    }
    rounds: dict[str, list[Round]] = {name: [] for name in starts}
    servers = {}
    with ExitStack() as stack:
        for name, start in starts.items():
            servers[name] = stack.enter_context(start)
            await _round(setting, servers[name], _FORMS[name], warming=True)
        for _ in range(setting.rounds):
            for name, server in servers.items():
                rounds[name].append(await _round(setting, server, _FORMS[name]))
        return rounds, {name: server.memory_mb() for name, server in servers.items()}


async def run(setting: Setting) -> Findings:
    rounds, memory = await _measure(setting)
    rates = {name: Spread.of(it.per_second for it in own) for name, own in rounds.items()}
    best = max(rates.keys() - {"livegate"}, key=lambda name: rates[name].median)
    pairs = list(zip(rounds["livegate"], rounds[best], strict=True))

    def latency(name: str, percent: int) -> str:
        return str(Spread.of(percentile_ms(it.latencies, percent) for it in rounds[name]))

    table = Table(
        f"POST of VGA stills at {_CONNECTIONS} connections",
        ["server", "checks/s", "p50 ms", "p99 ms", "memory MB"],
        [
            [it, str(rates[it]), latency(it, 50), latency(it, 99), number(memory[it])]
            for it in rates
        ],
        note=f"Cores for each server: {len(setting.server_cores)}. The peers run the baseline.",
    )
    speed = Spread.of(ours.per_second / theirs.per_second for ours, theirs in pairs)
    p99 = Spread.of(
        percentile_ms(ours.latencies, 99) / percentile_ms(theirs.latencies, 99)
        for ours, theirs in pairs
    )
    peer = f"times that of the better peer, {best}"
    warm = Spread.of([memory["livegate"]])
    return Findings(
        tables=[table],
        targets=[
            Target(measure=f"POST throughput: {peer}", bound="at least", goal=2, measured=speed),
            Target(measure=f"POST p99: {peer}", bound="at most", goal=1, measured=p99),
            Target(
                measure="memory of a warm CPU server, MB", bound="under", goal=350, measured=warm
            ),
        ],
        comparisons=[Comparison(title="POST: checks/s (more is better)", bars=rates)],
    )
