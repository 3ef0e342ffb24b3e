"""A table of plain text, which a terminal or a page can show."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    """The first `keys` columns name the row; the rest are figures."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    keys: int = 1
    note: str = ""
