"""Work through many files on every core, with a progress bar on standard error."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count
from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")
Done = TypeVar("Done")


def each(work: Callable[[Item], Done], items: Sequence[Item], label: str) -> Iterator[Done]:
    """`work` on each item, in order. An error or Ctrl-C drops the items not yet begun.

    With an empty label there is no bar.
    """
    pool = ThreadPoolExecutor(cpu_count())
    try:
        yield from track(
            pool.map(work, items),
            label,
            len(items),
            console=Console(stderr=True),
            disable=not (label and items),
        )
    finally:
        pool.shutdown(cancel_futures=True)
