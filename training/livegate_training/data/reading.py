"""Working through a data set's files, setting aside those that cannot be read."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from livegate.errors import BadRequest, TooLarge, Undecodable, UnsupportedMedia
from livegate.media import Clip, MediaLimits, Picture, open_media
from livegate_training.progress import each

Item = TypeVar("Item")
Done = TypeVar("Done")

LIMITS = MediaLimits(max_bytes=16 * 2**30, max_clip_seconds=1800, max_clip_frames=110_000)
"""One's own recordings may be far longer than an upload."""


class Skipped(BaseModel):
    path: str
    cause: str


def clip_frames(file: Path, first: int | None = None) -> Iterator[tuple[float, Picture]]:
    """A clip's frames with their times in milliseconds: all of them, or the `first` so many."""
    clip = open_media(file, LIMITS)
    if not isinstance(clip, Clip):
        raise UnsupportedMedia("it is a photo, not a clip")
    with closing(clip.frames()) as frames:
        yield from islice(frames, first)


def read_each(
    work: Callable[[Item], Done],
    items: Sequence[Item],
    file_of: Callable[[Item], Path],
    label: str,
    skipped: list[Skipped],
) -> Iterator[Done]:
    """`work` on each item, in order; those whose file is unreadable are added to `skipped`."""

    def attempt(item: Item) -> Done | Skipped:
        file = file_of(item)
        try:
            if not os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises on a name too long)
                raise BadRequest("there is no such file")
            return work(item)
        except (BadRequest, TooLarge, Undecodable, UnsupportedMedia) as error:
            return Skipped(path=os.path.normpath(file), cause=error.detail)

    for done in each(attempt, items, label):
        if isinstance(done, Skipped):
            skipped.append(done)
        else:
            yield done
