"""Folders named `live` and `spoof`, with folders for people, splits and attacks in any order."""

from dataclasses import dataclass, field
from pathlib import Path

from livegate_training.data.importers.listing import Entry, Listing
from livegate_training.data.importers.words import ATTACKS, LABELS, SPLITS, word
from livegate_training.data.manifest import Label, Split
from livegate_training.data.reading import Skipped
from livegate_training.data.terms import UNSTATED
from livegate_training.errors import DataError


@dataclass
class _Folders:
    """What the folders above a file say. `others` are those whose names have no set meaning."""

    labels: set[Label] = field(default_factory=set)
    splits: set[Split] = field(default_factory=set)
    attack: str | None = None
    others: list[str] = field(default_factory=list)


def read_folders(
    root: Path, files: list[Path], *, person_folder: int | None, find_people: bool
) -> Listing:
    """The person is the one other folder above a file, or the `person_folder`th of several."""
    listing = Listing(root, root.name, UNSTATED)
    for file in files:
        path = file.relative_to(root)
        above = _read_names(path)
        if len(above.labels) > 1 or len(above.splits) > 1:
            both = " and ".join(sorted(above.labels if len(above.labels) > 1 else above.splits))
            raise DataError(f"the folders above {file} say both {both}: rename one of them")
        if not above.labels:
            listing.skipped.append(Skipped(path=str(file), cause="not in a live or spoof folder"))
            continue
        label = above.labels.pop()
        listing.entries.append(
            Entry(
                file,
                label,
                person=_person(path, above.others, person_folder) if find_people else None,
                split=next(iter(above.splits), None),
                attack=above.attack if label == "spoof" else None,
            )
        )
    if not listing.entries:
        raise DataError(
            f"{root} has no files in folders named live and spoof (or real and fake): give the "
            "folder above those, a CSV file, or a published data set"
        )
    return listing


def _read_names(path: Path) -> _Folders:
    above = _Folders()
    for name in path.parent.parts:
        if label := LABELS.get(word(name)):
            above.labels.add(label)
        elif split := SPLITS.get(word(name)):
            above.splits.add(split)
        elif attack := ATTACKS.get(word(name)):
            above.attack = attack
        else:
            above.others.append(name)
    return above


def _person(path: Path, others: list[str], number: int | None) -> str | None:
    if number is None and len(others) > 1:
        choices = ", ".join(f"{at} for {name!r}" for at, name in enumerate(others, 1))
        raise DataError(
            f"cannot tell which folder of {path} is the person: give --person-folder ({choices}) "
            "or --person-pattern"
        )
    if number is not None and number > len(others):
        raise DataError(
            f"--person-folder is {number}, but {path} has {len(others)} folders that could be "
            "the person: use --person-pattern"
        )
    return others[(number or 1) - 1] if others else None
