"""Dealing people out to the splits, the same way every time."""

import hashlib
from collections import Counter
from collections.abc import Mapping

from livegate_training.data.manifest import LABELS, Label, Split
from livegate_training.errors import DataError

Classes = frozenset[Label]

SHARES: dict[Split, float] = {"train": 0.6, "dev": 0.2, "test": 0.2}
DEV_FROM_TRAIN: dict[Split, float] = {"train": 0.8, "dev": 0.2}


def deal(
    people: Mapping[str, Classes],
    placed: Mapping[str, Split],
    shares: Mapping[Split, float] = SHARES,
    seed: int = 0,
) -> dict[str, Split]:
    """A split for everyone in `people`, which gives the classes of each one's recordings.

    Those already `placed` stay. Train and dev get both classes, and so does test if enough
    people are left; otherwise it gets nobody new.
    """
    splits = dict(placed)
    waiting = sorted(
        people.keys() - placed.keys(),
        key=lambda name: hashlib.sha256(f"{seed}/{name}".encode()).digest(),
    )
    if not waiting:
        return splits
    open_splits = []
    for split in shares:
        held = {label for name in splits if splits[name] == split for label in people[name]}
        chosen = _cover(frozenset(LABELS) - held, waiting, people)
        if chosen is not None:
            splits |= dict.fromkeys(chosen, split)
            waiting = [name for name in waiting if name not in chosen]
            open_splits.append(split)
        elif split != "test":
            live, spoof = (sum(label in one for one in people.values()) for label in LABELS)
            raise DataError(
                f"too few people to give train and dev both classes ({live} with live recordings, "
                f"{spoof} with attacks): add people, or put all in one split with --split"
            )
    # Each kind of person is dealt on its own, so that the splits get a like mix of classes.
    counts = Counter((people[name], split) for name, split in splits.items())
    for name in waiting:
        fullness = {one: (counts[people[name], one] + 0.5) / shares[one] for one in open_splits}
        splits[name] = min(open_splits, key=fullness.__getitem__)
        counts[people[name], splits[name]] += 1
    return splits


def _cover(missing: Classes, waiting: list[str], people: Mapping[str, Classes]) -> list[str] | None:
    """The fewest people who bring the missing classes, sparing those who have more than that."""
    if exact := next((name for name in waiting if people[name] == missing), None):
        return [exact]
    chosen = [next((name for name in waiting if label in people[name]), "") for label in missing]
    return chosen if all(chosen) else None
