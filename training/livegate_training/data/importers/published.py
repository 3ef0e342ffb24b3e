"""The layouts and protocols of five published data sets."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import RootModel

from livegate_training.data import terms
from livegate_training.data.importers.listing import Entry, Listing
from livegate_training.data.importers.words import SPLITS
from livegate_training.data.manifest import Split, parse
from livegate_training.errors import DataError
from livegate_training.files import read_text

Found = dict[Path, re.Match[str]]
"""The files that fit a layout's pattern."""


@dataclass(frozen=True)
class Published:
    """`pattern` fits the end of a file's path, in lower case. The first protocol is the default."""

    name: str
    terms: str
    pattern: str
    example: str
    protocols: Sequence[str]
    entries: Callable[[Path, Found, str], Iterator[Entry]]

    def find(self, files: Sequence[Path]) -> Found:
        pattern = re.compile(f"/{self.pattern}$")
        return {file: fit for file in files if (fit := pattern.search(file.as_posix().lower()))}

    def read(self, root: Path, files: Sequence[Path], protocol: str | None) -> Listing:
        protocol = (protocol or self.protocols[0]).lower()
        if protocol not in self.protocols:
            raise DataError(
                f"{self.name} has no protocol {protocol!r}; it has: {', '.join(self.protocols)}"
            )
        found = self.find(files)
        if not found:
            raise DataError(f"{root} is not laid out as {self.name}: no file like {self.example}")
        entries = [
            replace(entry, person=f"{self.name}-{entry.person}")
            for entry in self.entries(root, found, protocol)
        ]
        note = (
            f"Read as {self.name}, protocol {protocol}, which names {len(entries)} files; "
            f"the folder holds {len(files)} of all kinds."
        )
        return Listing(root, self.name, self.terms, entries, notes=[note])


def _entry(file: Path, person: object, split: Split, attack: str | None) -> Entry:
    return Entry(file, "spoof" if attack else "live", str(person), split, attack)


def _folds(protocol: int, count: int) -> list[str]:
    return [f"{protocol}.{fold}" for fold in range(1, count + 1)]


def _oulu_npu(root: Path, found: Found, protocol: str) -> Iterator[Entry]:
    """Files are named Phone_Session_User_Kind; a protocol lists lines such as `+1,1_1_01_1`."""
    attacks = {"1": None, "2": "print", "3": "print", "4": "screen", "5": "screen"}
    if protocol == "all":
        chosen = [(file, SPLITS[fit["split"]]) for file, fit in found.items()]
    else:
        chosen = list(_oulu_lists(root, {file.stem: file for file in found}, protocol))
    for file, split in chosen:
        _, _, user, kind = file.stem.split("_")
        yield _entry(file, int(user), split, attacks[kind])


_OULU_NAME = r"[1-6]_[1-3]_\d+_[1-5]"


def _oulu_lists(root: Path, videos: dict[str, Path], protocol: str) -> Iterator[tuple[Path, Split]]:
    number, _, fold = protocol.partition(".")
    for part in ("Train", "Dev", "Test"):
        name = f"Protocol_{number}/{part}{'_' if fold else ''}{fold}.txt"
        path = min(root.rglob(name), default=None)
        if not path:
            raise DataError(f"{root} has no {name}: unpack the Protocols folder into it")
        for at, line in enumerate(read_text(path).split("\n"), 1):
            if fit := re.fullmatch(rf"[+-]?\d\s*,\s*({_OULU_NAME})", line.strip()):
                absent = root / f"{part}_files" / f"{fit[1]}.avi"
                yield videos.get(fit[1], absent), SPLITS[part.lower()]
            elif line.strip():
                raise DataError(f"{path}, line {at}: expected a line like +1,1_1_01_1")


def _siw(root: Path, found: Found, protocol: str) -> Iterator[Entry]:
    """Files are named Subject-Sensor-Type-Medium-Session.

    Protocol 1 trains on each video's first 60 frames. 2.N leaves replay medium N out of training
    and tests on it. 3.1 trains on prints and tests on replays, and 3.2 the reverse.
    """
    number, _, fold = protocol.partition(".")
    for file, fit in found.items():
        split = SPLITS[fit["split"]]
        attack = {"1": None, "2": "print", "3": "screen"}[fit["type"]]
        testing = split == "test"
        if attack and number == "2" and (attack == "print" or (fit["medium"] == fold) != testing):
            continue
        if (
            attack
            and number == "3"
            and (attack == ("screen" if fold == "1" else "print")) != testing
        ):
            continue
        entry = _entry(file, int(fit["person"]), split, attack)
        yield replace(entry, first_frames=60) if number == "1" and not testing else entry


_CASIA_VIDEOS = {
    name: (kind, quality)
    for kind, names in {
        "real": ("1", "2", "hr_1"),
        "warped": ("3", "4", "hr_2"),
        "cut": ("5", "6", "hr_3"),
        "video": ("7", "8", "hr_4"),
    }.items()
    for name, quality in zip(names, ("normal", "low", "high"), strict=True)
}


def _casia_fasd(root: Path, found: Found, protocol: str) -> Iterator[Entry]:
    """People are numbered from 1 in each release, so the release is part of their name."""
    attacks = {"warped": "print", "cut": "cutout", "video": "screen"}
    for file, fit in found.items():
        kind, quality = _CASIA_VIDEOS[fit["video"]]
        if protocol in ("overall", kind, quality) or (kind == "real" and protocol in attacks):
            person = f"{fit['split']}-{int(fit['person'])}"
            yield _entry(file, person, SPLITS[fit["split"]], attacks.get(kind))


def _replay_attack(root: Path, found: Found, protocol: str) -> Iterator[Entry]:
    for file, fit in found.items():
        device = fit["device"]
        attack = device and ("print" if device == "print" else "screen")
        medium = "video" if "_video_" in fit["rest"] else "photo"
        if not attack or protocol in ("grandtest", device, medium):
            yield _entry(file, int(fit["person"]), SPLITS[fit["split"]], attack)


_CELEBA_PICTURE = r"data/(?:train|test)/(?P<person>\d+)/(?:live|spoof)/\d+\.(?:jpg|png)"
_CELEBA_LISTS = {
    "intra": "intra_test",
    "1": "protocol1",
    **{f"2.{one}": f"protocol2/test_on_{one}_quality_device" for one in ("high", "middle", "low")},
}
_CELEBA_TYPE = 40
# Photo, poster and A4; face, upper-body and region masks of paper; PC, pad and phone; 3D mask.
_CELEBA_ATTACKS = dict(enumerate([None, *3 * ["print"], *3 * ["cutout"], *3 * ["screen"], "mask"]))


def _celeba_spoof(root: Path, found: Found, protocol: str) -> Iterator[Entry]:
    """A label file maps each picture to 44 numbers, of which the 41st is the kind of attack."""
    top = next(iter(found)).parents[4]
    for part in ("train", "test"):
        path = top / "metas" / _CELEBA_LISTS[protocol] / f"{part}_label.json"
        for name, labels in parse(
            RootModel[dict[str, list[int]]], read_text(path), path
        ).root.items():
            fit = re.fullmatch(_CELEBA_PICTURE, name.lower())
            if not fit or len(labels) != 44 or labels[_CELEBA_TYPE] not in _CELEBA_ATTACKS:
                raise DataError(f"{path}: {name!r} is not a picture with CelebA-Spoof's 44 labels")
            attack = _CELEBA_ATTACKS[labels[_CELEBA_TYPE]]
            yield _entry(top / name, int(fit["person"]), SPLITS[part], attack)


PUBLISHED = {
    layout.name: layout
    for layout in (
        Published(
            "oulu-npu",
            terms.OULU_NPU,
            rf"(?P<split>train|dev|test)_files/{_OULU_NAME}\.avi",
            "Train_files/1_1_01_1.avi",
            ["all", "1", "2", *_folds(3, 6), *_folds(4, 6)],
            _oulu_npu,
        ),
        Published(
            "siw",
            terms.SIW,
            r"(?P<split>train|test)/(?:live|spoof)/\d+/"
            r"(?P<person>\d+)-\d-(?P<type>[123])-(?P<medium>\d)-\d\.mov",
            "Train/live/003/003-1-1-1-1.mov",
            ["all", "1", *_folds(2, 4), *_folds(3, 2)],
            _siw,
        ),
        Published(
            "casia-fasd",
            terms.CASIA_FASD,
            r"(?P<split>train|test)_release/(?P<person>\d+)/(?P<video>[1-8]|hr_[1-4])\.avi",
            "train_release/1/HR_1.avi",
            ["overall", "low", "normal", "high", "warped", "cut", "video"],
            _casia_fasd,
        ),
        Published(
            "replay-attack",
            terms.REPLAY_ATTACK,
            r"(?P<split>train|devel|test)/"
            r"(?:real/|attack/(?:fixed|hand)/attack_(?P<device>print|mobile|highdef)_)"
            r"client(?P<person>\d+)_session\d+(?P<rest>_\w+)\.mov",
            "train/real/client001_session01_webcam_authenticate_adverse_1.mov",
            ["grandtest", "print", "mobile", "highdef", "photo", "video"],
            _replay_attack,
        ),
        Published(
            "celeba-spoof",
            terms.CELEBA_SPOOF,
            _CELEBA_PICTURE,
            "Data/train/1/live/000001.jpg",
            list(_CELEBA_LISTS),
            _celeba_spoof,
        ),
    )
}


def recognise(files: Sequence[Path]) -> list[str]:
    """The published layouts that these files fit."""
    found = {name: layout.find(files) for name, layout in PUBLISHED.items()}
    # Anyone's own pictures may be laid out like CelebA-Spoof's; only it has the label files.
    first = next(iter(found["celeba-spoof"]), None)
    if first and not (first.parents[4] / "metas").is_dir():
        del found["celeba-spoof"]
    return [name for name, fits in found.items() if fits]
