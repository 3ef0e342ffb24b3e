"""Keeps each benchmark's latest findings, and writes them into the manual with a chart."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from pydantic import BaseModel, TypeAdapter

from benchmarks.figures import Comparison, Findings, number
from livegate_training.table import Table

PAGE, CHART, RESULTS = "benchmarks.md", "benchmarks.svg", "benchmarks.json"
START, END = "<!-- `make bench` writes from here -->", "<!-- to here -->"


class Record(BaseModel):
    findings: Findings
    command: str
    hardware: str
    model: str
    other_load: float
    """The cores that were busy just before it started."""


_Records = TypeAdapter(dict[str, Record])


def targets_table(findings: Iterable[Findings]) -> Table:
    rows = [
        [it.measure, f"{it.bound} {it.goal:g}", str(it.measured), "met" if it.met else "**missed**"]
        for one in findings
        for it in one.targets
    ]
    return Table("Targets", ["measure", "target", "measured", "outcome"], rows)


def publish(folder: Path, name: str, record: Record, order: Sequence[str]) -> None:
    """Replace one benchmark's findings. The others', and the page's own text, stay."""
    folder.mkdir(parents=True, exist_ok=True)
    results, page = folder / RESULTS, folder / PAGE
    kept = _Records.validate_json(results.read_bytes()) if results.exists() else {}
    kept[name] = record
    records = {it: kept[it] for it in order if it in kept}
    text = page.read_text("utf-8") if page.exists() else f"{START}{END}\n"
    before, after = text[: text.index(START)], text[text.index(END) :]

    findings = [it.findings for it in records.values()]
    parts = [_markdown(targets_table(findings))]
    parts += [it.skipped for it in findings if it.skipped]
    if comparisons := [it for one in findings for it in one.comparisons]:
        _draw(comparisons, folder / CHART)
        parts.append(f"![livegate beside the baselines]({CHART})")
    parts += [_markdown(table) for one in findings for table in one.tables]
    parts.append(_markdown(_origins(records)))
    page.write_text("\n\n".join([before + START, *parts, after]), "utf-8")
    results.write_bytes(_Records.dump_json(records) + b"\n")


def _origins(records: dict[str, Record]) -> Table:
    rows = [
        [name, f"`{it.command}`", it.hardware, it.model, f"{it.other_load:.1f}"]
        for name, it in records.items()
    ]
    columns = ["benchmark", "command", "hardware", "bundle", "cores busy with other work"]
    return Table("Where each figure comes from", columns, rows, keys=4)


def _markdown(table: Table) -> str:
    rule = ["---" if index < table.keys else "--:" for index in range(len(table.columns))]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in (table.columns, rule, *table.rows))
    return "\n\n".join(filter(None, [f"## {table.title}", grid, table.note]))


def _draw(comparisons: Sequence[Comparison], path: Path) -> None:
    figure = Figure(figsize=(7, 1.4 * len(comparisons)), layout="constrained")
    panels = figure.subplots(len(comparisons), squeeze=False)[:, 0]
    for axes, comparison in zip(panels, comparisons, strict=True):
        names, spreads = list(comparison.bars), comparison.bars.values()
        bars = axes.barh(
            names,
            [it.median for it in spreads],
            xerr=[[it.median - it.low for it in spreads], [it.high - it.median for it in spreads]],
            color=["#2b6cb0" if name == "livegate" else "#a0aec0" for name in names],
        )
        axes.bar_label(bars, [number(it.median) for it in spreads], padding=4)
        axes.set_title(comparison.title, loc="left", fontsize=10)
        axes.margins(x=0.12)
        axes.invert_yaxis()
        axes.set_xticks([])
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})
