"""`python -m benchmarks`: runs the benchmarks, prints their tables and writes the page."""

import tempfile
import time
from enum import StrEnum, auto
from importlib import import_module
from pathlib import Path
from typing import Annotated

import psutil
import typer
import uvloop
from typer import Option

from benchmarks import machine
from benchmarks.figures import Findings
from benchmarks.inputs import Inputs
from benchmarks.page import PAGE, Record, publish, targets_table
from benchmarks.setting import Setting
from livegate.inference.bundle import MANIFEST, Bundle, sha256
from livegate_training.commands.terminal import say, show

ROOT = Path(__file__).parents[1]


class Suite(StrEnum):
    library = auto()
    serving = auto()
    interfaces = auto()
    streams = auto()
    verdict = auto()
    scaling = auto()
    data = auto()
    overload = auto()
    gpu = auto()
    soak = auto()


def main(
    only: Annotated[
        list[Suite] | None, Option(help="Repeat it for several.", show_default="all but soak")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="One short round: rough figures.")] = False,
    corpus: Annotated[
        Path, Option(envvar="LIVEGATE_CORPUS", exists=True, file_okay=False)
    ] = ROOT.parent / "shared/corpus",
    model: Annotated[
        Path | None, Option(exists=True, file_okay=False, show_default="the embedded bundle")
    ] = None,
    out: Annotated[
        Path | None, Option(show_default="docs; build/benchmarks with --quick or --model")
    ] = None,
) -> None:
    """Measure livegate beside the open baselines. All load stays on loopback."""
    out = out or ROOT / ("build/benchmarks" if quick or model else "docs")
    flags = [f"--only {it}" for it in only or []] + ["--quick"] * quick
    command = f'make bench ARGS="{" ".join(flags)}"' if flags else "make bench"
    bundle, hardware, found = Bundle.open(model), machine.describe(), []
    named = f"{bundle.spec.name} {bundle.spec.version} ({sha256(bundle.folder / MANIFEST)[:8]})"
    with tempfile.TemporaryDirectory() as scratch:
        setting = Setting(Inputs(corpus), Path(scratch), machine.cores(), model, quick)
        for suite in only or [it for it in Suite if it is not Suite.soak]:
            busy, start = sum(psutil.cpu_percent(0.3, percpu=True)) / 100, time.perf_counter()
            with machine.pinned(setting.client_cores):
                findings: Findings = uvloop.run(
                    import_module(f"benchmarks.suites.{suite}").run(setting)
                )
            for table in findings.tables:
                show(table)
            say(findings.skipped or f"{suite} took {time.perf_counter() - start:.0f} s")
            record = Record(
                findings=findings, command=command, hardware=hardware, model=named, other_load=busy
            )
            publish(out, suite, record, list(Suite))
            found.append(findings)
    show(targets_table(found))
    say(f"{hardware}. Wrote {out / PAGE}")


if __name__ == "__main__":
    typer.run(main)
