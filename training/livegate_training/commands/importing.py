"""`livegate import`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from livegate_training.commands.terminal import list_skipped, say, show
from livegate_training.data.importers.assembly import assemble
from livegate_training.data.importers.source import Hints, Layout, list_source
from livegate_training.data.manifest import LABELS, SPLITS, Manifest, Split
from livegate_training.data.terms import provenance
from livegate_training.errors import DataError
from livegate_training.table import Table


def import_command(
    path: Annotated[
        Path, Argument(help="A folder with live/ and spoof/, a CSV file, or a published data set.")
    ],
    out: Annotated[
        Path, Option(metavar="DIR", file_okay=False, help="Where to write the manifest.")
    ],
    append: Annotated[
        bool, Option("--append", help="Add to the manifest in --out; its people keep their splits.")
    ] = False,
    layout: Annotated[Layout | None, Option(show_default="told from the files")] = None,
    protocol: Annotated[
        str | None, Option(help="A published data set's protocol, such as 1 or 3.2.")
    ] = None,
    source: Annotated[
        str | None, Option(help="The camera or collection.", show_default="the folder's name")
    ] = None,
    terms: Annotated[
        str | None, Option(help="The data's terms of use, which models trained on it inherit.")
    ] = None,
    split: Annotated[Split | None, Option(help="Put every file in this split.")] = None,
    seed: Annotated[int, Option(help="Another seed deals people to other splits.")] = 0,
    person_folder: Annotated[
        int | None, Option(min=1, metavar="N", help="Which of several folders names the person.")
    ] = None,
    person_pattern: Annotated[
        str | None,
        Option(metavar="REGEX", help="Finds the person in a file's path, as its first group."),
    ] = None,
    root: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where a CSV's paths start.", show_default="the CSV's folder"),
    ] = None,
    live_label: Annotated[
        str | None, Option(metavar="CODE", help="The label that means live in a CSV, such as 1.")
    ] = None,
) -> None:
    """Write a manifest of photos and videos, split by person. The files stay where they are."""
    if Manifest.exists(out) and not append:
        raise DataError(f"{out} already has a manifest: add to it with --append, or use another")
    base = Manifest.open(out) if Manifest.exists(out) else Manifest.new(out)
    hints = Hints(layout, protocol, root, live_label, person_folder, person_pattern)
    listing = list_source(path, hints)
    listing = replace(listing, source=source or listing.source, terms=terms or listing.terms)
    try:
        manifest = assemble(listing, base, split=split, seed=seed)
    finally:
        list_skipped(listing.skipped)
    manifest.save()
    added = len(manifest.recordings) - len(base.recordings)
    say(f"Added {added} files to {out}; skipped {len(listing.skipped)}.")
    for note in (*listing.notes, *_gaps(manifest)):
        say(note)
    say(f"Terms: {'; '.join(provenance(manifest.recordings).terms)}")
    show(_counts(manifest))


def _gaps(manifest: Manifest) -> list[str]:
    held = {(recording.split, recording.label) for recording in manifest.recordings}
    return [
        f"Note: {split} has no {' or '.join(missing)} recordings."
        for split in SPLITS
        if (missing := [label for label in LABELS if (split, label) not in held])
    ]


def _counts(manifest: Manifest) -> Table:
    rows = []
    for split in SPLITS:
        people = {recording.group for recording in manifest.recordings if recording.split == split}
        counts = [
            sum((one.split, one.label) == (split, label) for one in recordings)
            for recordings in (manifest.stills, manifest.clips)
            for label in LABELS
        ]
        rows.append([split, *map(str, (len(people), *counts))])
    columns = ["split", "people", "live stills", "spoof stills", "live clips", "spoof clips"]
    return Table("Splits", columns, rows)
