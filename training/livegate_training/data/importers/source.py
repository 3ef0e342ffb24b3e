"""Telling what kind of data set a path holds, and listing it with the right importer."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from livegate_training.data.importers.folders import read_folders
from livegate_training.data.importers.listing import Entry, Listing, files_under
from livegate_training.data.importers.published import PUBLISHED, recognise
from livegate_training.data.importers.sheet import read_sheet
from livegate_training.data.reading import Skipped
from livegate_training.errors import DataError

Layout = Literal["folders", "csv", "oulu-npu", "siw", "casia-fasd", "replay-attack", "celeba-spoof"]


@dataclass(frozen=True)
class Hints:
    """What the user says about a source; each is the `livegate import` option of that name."""

    layout: Layout | None = None
    protocol: str | None = None
    root: Path | None = None
    live_label: str | None = None
    person_folder: int | None = None
    person_pattern: str | None = None


_APPLIES_TO = {
    "protocol": set(PUBLISHED),
    "root": {"csv"},
    "live_label": {"csv"},
    "person_folder": {"folders"},
    "person_pattern": {"folders", "csv"},
}


def list_source(path: Path, hints: Hints) -> Listing:
    if not path.exists():
        raise DataError(f"there is no file or folder {path}")
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    unlisted: list[Skipped] = []
    files = files_under(path, unlisted) if path.is_dir() else []
    layout = hints.layout or _layout_of(path, files)
    for name, layouts in _APPLIES_TO.items():
        if getattr(hints, name) is not None and layout not in layouts:
            raise DataError(f"--{name.replace('_', '-')} does not apply to the layout {layout}")
    if layout == "csv":
        root = hints.root and hints.root.resolve()
        listing = read_sheet(path, root=root, live_label=hints.live_label)
    elif layout == "folders":
        find_people = hints.person_pattern is None
        listing = read_folders(
            path, files, person_folder=hints.person_folder, find_people=find_people
        )
    else:
        listing = PUBLISHED[layout].read(path, files, hints.protocol)
    listing.skipped += unlisted
    if hints.person_pattern is not None:
        listing.entries = _name_people(listing, hints.person_pattern)
    return listing


def _layout_of(path: Path, files: list[Path]) -> str:
    if not path.is_dir():
        return "csv"
    published = recognise(files)
    if len(published) > 1:
        raise DataError(f"{path} holds {' and '.join(published)}: choose one with --layout")
    return published[0] if published else "folders"


def _name_people(listing: Listing, pattern: str) -> list[Entry]:
    try:
        person = re.compile(pattern)
    except re.error as error:
        raise DataError(f"--person-pattern is not a regular expression: {error}") from error
    named = []
    for entry in listing.entries:
        path = entry.file.as_posix().removeprefix(f"{listing.root.as_posix()}/")
        fit = person.search(path)
        name = fit and fit[min(person.groups, 1)]
        if name:
            named.append(replace(entry, person=name))
        else:
            listing.skipped.append(Skipped(path=path, cause="--person-pattern does not fit it"))
    return named
