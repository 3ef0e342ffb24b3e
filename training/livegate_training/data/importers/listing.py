"""What an importer finds: files with whatever their layout says about them."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from livegate_training.data.manifest import OWN_FILES, Label, Manifest, Split
from livegate_training.data.reading import Skipped

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


@dataclass(frozen=True)
class Entry:
    """None means that the layout does not say."""

    file: Path
    label: Label
    person: str | None = None
    split: Split | None = None
    attack: str | None = None
    source: str | None = None
    terms: str | None = None
    labelled_by: str | None = None
    framing: Literal["full", "crop"] | None = None
    demographic: dict[str, str] | None = None
    first_frames: int | None = None


@dataclass
class Listing:
    """`source` and `terms` hold for the entries that state none."""

    root: Path
    source: str
    terms: str
    entries: list[Entry] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def files_under(root: Path, skipped: list[Skipped]) -> list[Path]:
    """Every file in order, but for hidden ones, desktop clutter and a manifest's own files."""

    def unreadable(error: OSError) -> None:
        skipped.append(Skipped(path=error.filename, cause=str(error.strerror)))

    files = []
    for name, folders, names in os.walk(root, onerror=unreadable, followlinks=True):
        folder = Path(name)
        ignored = _CLUTTER | (OWN_FILES if Manifest.exists(folder) else set())
        if folder.is_symlink() and any(map(folder.samefile, folder.parents)):
            folders[:], names = [], []  # a link back to a folder above it
        for found in (folders, names):
            found[:] = [one for one in found if one[0] != "." and one.lower() not in ignored]
        files += [folder / one for one in names]
    return sorted(files)
