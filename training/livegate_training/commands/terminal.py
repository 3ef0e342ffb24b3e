"""Printing tables and notes so that users' names and paths stay plain text."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as RichTable

from livegate.cli import printable
from livegate_training.data.reading import Skipped
from livegate_training.table import Table

_UNWRAPPED = 200
"""The width for a pipe or a file, where a row should stay on one line."""


def _console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _UNWRAPPED
    return console


def say(text: str, *, stderr: bool = False) -> None:
    _console(stderr=stderr).print(printable(text), soft_wrap=True)


def show(table: Table) -> None:
    columns = (
        Column(printable(name), justify="left" if number < table.keys else "right", overflow="fold")
        for number, name in enumerate(table.columns)
    )
    grid = RichTable(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for row in table.rows:
        grid.add_row(*map(printable, row))
    console = _console()
    console.print(f"\n{table.title}", style="bold")
    console.print(grid)
    if table.note:
        console.print(table.note, style="dim")


def list_skipped(skipped: Sequence[Skipped]) -> None:
    for one in skipped:
        say(f"Skipped {one.path}: {one.cause}", stderr=True)
