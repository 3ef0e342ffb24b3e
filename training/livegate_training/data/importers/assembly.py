"""From an importer's listing to a manifest: readable files, each person in one split."""

import os
from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path

from livegate.errors import BadRequest
from livegate.media import Picture, open_media
from livegate_training.data.importers.listing import Entry, Listing
from livegate_training.data.importers.splitting import DEV_FROM_TRAIN, deal
from livegate_training.data.manifest import LABELS, Clip, Label, Manifest, Split, Still, person_name
from livegate_training.data.reading import LIMITS, read_each
from livegate_training.errors import DataError

_NAMES_SHOWN = 8


def assemble(
    listing: Listing, base: Manifest, *, split: Split | None = None, seed: int = 0
) -> Manifest:
    """`base` and the listing's new files, all in `split` if one is given.

    Whatever the user should know is added to the listing's `notes` and `skipped`.
    """
    new = _new_entries(listing, base)
    looked = read_each(
        _look, list(new.items()), lambda one: one[1].file, "Reading", listing.skipped
    )
    kinds = dict(looked)
    if not kinds and not base.recordings:
        cause = "".join(f"; {one.path}: {one.cause}" for one in listing.skipped[:1])
        raise DataError(f"no file of {listing.root} can be imported{cause}")
    _note_people([new[path] for path in kinds], listing.notes)
    entries = {path: replace(new[path], split=split or new[path].split) for path in kinds}
    added = [_recording(kinds[path], path, entry, listing) for path, entry in entries.items()]
    stated = [one for one in added if entries[one.path].split]
    dealt = [one for one in added if not entries[one.path].split]
    splits = _splits(base, stated, dealt, listing.notes, seed, needs_dev=split is None)
    return _extended(base, [one.model_copy(update={"split": splits[one.group]}) for one in added])


def _extended(base: Manifest, added: list[Still | Clip]) -> Manifest:
    return Manifest(
        base.folder,
        base.stills + tuple(one for one in added if isinstance(one, Still)),
        base.clips + tuple(one for one in added if isinstance(one, Clip)),
    )


def _new_entries(listing: Listing, base: Manifest) -> dict[str, Entry]:
    """By their path from the manifest's folder, so that the two can move together."""
    folder = base.folder.resolve()
    known = {recording.path: recording.label for recording in base.recordings}
    entries: dict[str, Entry] = {}
    for entry in listing.entries:
        if "\0" in str(entry.file):
            raise DataError(f"{entry.file} is not a path")
        path = Path(os.path.relpath(entry.file, folder)).as_posix()
        if known.get(path, entry.label) != entry.label:
            raise DataError(f"{entry.file} is {entry.label}, but {known[path]} in {base.folder}")
        if replace(entries.setdefault(path, entry), file=entry.file) != entry:
            raise DataError(f"{entry.file} is listed twice, and the two differ: keep one")
    new = {path: entries[path] for path in sorted(entries) if path not in known}
    if repeated := len(listing.entries) - len(new):
        listing.notes.append(f"{repeated} files were listed before, and are kept as they were.")
    return new


def _look(item: tuple[str, Entry]) -> tuple[str, type[Still] | type[Clip]]:
    """The content decides between a still and a clip, as it does in the service."""
    path, entry = item
    if "\\" in path or path.encode(errors="replace").decode() != path:
        raise BadRequest("its name has a backslash or is not Unicode: rename it")
    return path, Still if isinstance(open_media(entry.file, LIMITS), Picture) else Clip


def _recording(kind: type[Still | Clip], path: str, entry: Entry, listing: Listing) -> Still | Clip:
    """With no person to go by, files of one name (live/a.jpg, spoof/a.mp4) stay together."""
    stated = {name: value for name, value in asdict(entry).items() if value is not None}
    stand_in = (entry.source or listing.source, entry.split, stated.pop("file").stem)
    group = person_name(stated.pop("person", "")) or person_name("/".join(filter(None, stand_in)))
    defaults = {"source": listing.source, "terms": listing.terms, "split": "train"}
    return kind.model_validate({"path": path, "group": group, **defaults, **stated})


def _note_people(entries: list[Entry], notes: list[str]) -> None:
    classes = defaultdict(set)
    for entry in entries:
        if entry.person:
            classes[person_name(entry.person)].add(entry.label)
    if classes:
        more = ", ..." if len(classes) > _NAMES_SHOWN else "."
        notes.append(f"People: {', '.join(sorted(classes)[:_NAMES_SHOWN])}{more}")
    if classes and all(len(labels) < len(LABELS) for labels in classes.values()):
        notes.append("Warning: nobody has both live recordings and attacks. Are those people?")
    if unknown := sum(not entry.person for entry in entries):
        notes.append(
            f"Warning: the person in {unknown} of {len(entries)} files cannot be told, so each "
            "file name counts as one. If anyone is in two splits, the error rates will look better "
            "than they are. Use a folder or a CSV column for the person, or --person-pattern."
        )


def _splits(
    base: Manifest,
    stated: list[Still | Clip],
    unstated: list[Still | Clip],
    notes: list[str],
    seed: int,
    *,
    needs_dev: bool,
) -> dict[str, Split]:
    """Everyone's split. Those in `base` never move, since a model may have seen them."""
    settled = {person_name(recording.group): recording.split for recording in base.recordings}
    labels: dict[str, set[Label | None]] = defaultdict(set)
    for recording in (*base.recordings, *stated, *unstated):
        labels[person_name(recording.group)].add(recording.label)
    people = {name: frozenset(LABELS).intersection(classes) for name, classes in labels.items()}
    lacks_dev = needs_dev and not unstated and all(one.split != "dev" for one in stated)
    if lacks_dev:  # An earlier import may have moved some of this train's people to dev.
        stated = [one for one in stated if (one.split, settled.get(one.group)) != ("train", "dev")]
    placed = {person_name(one.group): one.split for one in _extended(base, stated).recordings}
    movable = {name for name in placed if placed[name] == "train"} - settled.keys()
    if lacks_dev and movable:
        notes.append("No dev split is given, so about a fifth of train's people go to dev.")
        fixed = {name: split for name, split in placed.items() if name not in movable}
        return deal(people, fixed, DEV_FROM_TRAIN, seed)
    return deal(people, placed, seed=seed)
