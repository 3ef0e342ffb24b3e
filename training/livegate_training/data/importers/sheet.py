"""A CSV file with a row for each photo or video, as a spreadsheet saves it."""

import csv
import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, TypeVar

from livegate_training.data.importers.listing import Entry, Listing
from livegate_training.data.importers.words import ATTACKS, LABELS, SPLITS, word
from livegate_training.data.manifest import Label
from livegate_training.data.terms import UNSTATED
from livegate_training.errors import DataError
from livegate_training.files import read_text

Meaning = TypeVar("Meaning")
Row = tuple[int, list[str]]

_TRAITS = ("race", "ethnicity", "skin_tone", "gender", "sex", "age_group")
_COLUMNS = {
    "path": ("file", "filename", "file_name", "filepath", "file_path", "image", "video"),
    "label": ("class",),
    "person": ("person_id", "subject", "subject_id", "user", "user_id", "identity", "group"),
    "split": ("set", "subset"),
    "attack": ("attack_type", "spoof_type"),
    "source": ("camera",),
    **dict.fromkeys(("terms", "labelled_by", "framing", *_TRAITS), ()),
}
_FRAMINGS: dict[str, Literal["full", "crop"]] = {"full": "full", "crop": "crop"}
_NO_VALUE = {"", "-", "n/a", "#n/a", "null"}


def read_sheet(path: Path, *, root: Path | None, live_label: str | None) -> Listing:
    """Paths are relative to `root`, or else to the file's own folder."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise DataError(f"{path} is a workbook: save its sheet as CSV UTF-8")
    header, rows = _find_table(path)
    columns = _columns(header, path)
    root = root or path.parent
    listing = Listing(root, root.name, UNSTATED)
    if unused := [name for at, name in enumerate(header) if name and at not in columns.values()]:
        listing.notes.append(f"Columns that were not used: {', '.join(unused)}.")
    labels = _Labels(live_label)
    for line, cells in rows:
        if not any(cells) or cells == header:
            continue
        try:
            if any(cells[len(header) :]):
                raise DataError("more cells than the header has: quote any that holds a separator")
            row = {name: cells[at] for name, at in columns.items() if at < len(cells)}
            stated = {name: cell for name, cell in row.items() if cell.lower() not in _NO_VALUE}
            for name in ("path", "label", "person"):
                if name in columns and name not in stated:
                    raise DataError(f"{name} is empty")
            listing.entries.append(_entry(stated, root, labels))
        except DataError as error:
            raise DataError(f"{path}, line {line}: {error}") from None
    if not listing.entries:
        raise DataError(f"{path} has no rows below its header")
    return listing


def _find_table(path: Path) -> tuple[list[str], list[Row]]:
    """The header is the first row that names a path and a label, under any separator."""
    text = read_text(path)
    for separator in ",;\t|":
        header = next(
            (row for row in _rows(path, text, separator, False) if _is_header(row[1])), None
        )
        if header:
            below = "\n" * header[0] + "".join(io.StringIO(text).readlines()[header[0] :])
            return header[1], list(_rows(path, below, separator, True))
    raise DataError(
        f"{path} has no header: it needs a row that names the columns path and label, "
        "separated by commas, semicolons or tabs"
    )


def _rows(path: Path, text: str, separator: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 0
    try:
        for cells in reader:
            line = reader.line_num
            yield line, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise DataError(f"{path}, line {line + 1}: check the quotation marks ({error})") from error


def _is_header(cells: list[str]) -> bool:
    words = set(map(word, cells))
    return all(words & {name, *_COLUMNS[name]} for name in ("path", "label"))


def _columns(header: list[str], path: Path) -> dict[str, int]:
    """Where each column is. A column's own name wins over the other names for it."""
    columns = {}
    for name, others in _COLUMNS.items():
        places = [at for at, cell in enumerate(header) if word(cell) == name] or [
            at for at, cell in enumerate(header) if word(cell) in others
        ]
        if len(places) > 1:
            both = " and ".join(repr(header[at]) for at in places)
            raise DataError(f"{path}: {both} could each be the {name}: name only one {name!r}")
        if places:
            columns[name] = places[0]
    return columns


class _Labels:
    """Reads label cells. Data sets disagree on whether 1 is live, so a code is never guessed."""

    def __init__(self, live_label: str | None) -> None:
        self.known: dict[str, Label] = {**dict.fromkeys(ATTACKS, "spoof"), **LABELS}
        self.spoof_label_is_open = live_label is not None
        if live_label is not None:
            self.known[word(live_label)] = "live"

    def read(self, cell: str) -> Label:
        if word(cell) not in self.known and self.spoof_label_is_open:
            self.known[word(cell)], self.spoof_label_is_open = "spoof", False
        if word(cell) not in self.known:
            raise DataError(
                f"label is {cell!r}: write live or spoof, or use two codes such as 0 and 1 "
                "and give the live one as --live-label"
            )
        return self.known[word(cell)]


def _entry(row: dict[str, str], root: Path, labels: _Labels) -> Entry:
    label = labels.read(row["label"])
    attack = word(row.get("attack", ""))
    if label == "live" and attack in ATTACKS:
        raise DataError(f"label is live, but attack is {row['attack']!r}")
    attack = ATTACKS.get(attack, attack) or ATTACKS.get(word(row["label"]), "")
    return Entry(
        root / row["path"].replace("\\", "/"),
        label,
        person=row.get("person"),
        split=_choice(row, "split", SPLITS),
        attack=attack if attack and label == "spoof" else None,
        source=row.get("source"),
        terms=row.get("terms"),
        labelled_by=word(row.get("labelled_by", "")) or None,
        framing=_choice(row, "framing", _FRAMINGS),
        demographic={name: row[name].casefold() for name in _TRAITS if name in row} or None,
    )


def _choice(row: dict[str, str], name: str, meanings: Mapping[str, Meaning]) -> Meaning | None:
    if name in row and word(row[name]) not in meanings:
        allowed = ", ".join(map(str, dict.fromkeys(meanings.values())))
        raise DataError(f"{name} is {row[name]!r}: write one of {allowed}")
    return meanings.get(word(row.get(name, "")))
