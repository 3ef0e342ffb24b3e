from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livegate_training.data.importers.splitting import deal
from livegate_training.errors import DataError

LIVE, SPOOF, BOTH = frozenset({"live"}), frozenset({"spoof"}), frozenset({"live", "spoof"})


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from([LIVE, SPOOF, BOTH]), min_size=1, max_size=12), st.integers(0, 9))
def test_as_many_splits_as_can_have_both_classes_do(kinds, seed):
    people = {f"p{number}": kind for number, kind in enumerate(kinds)}
    possible = kinds.count(BOTH) + min(kinds.count(LIVE), kinds.count(SPOOF))
    if possible < 2:
        with pytest.raises(DataError, match="too few people"):
            deal(people, {}, seed=seed)
        return
    splits = deal(people, {}, seed=seed)
    held = {(splits[name], label) for name in people for label in people[name]}
    assert held == {
        (split, label) for split in ("train", "dev", "test")[:possible] for label in BOTH
    }
    assert splits == deal(dict(reversed(people.items())), {}, seed=seed)


def test_many_people_are_dealt_sixty_twenty_twenty_and_the_seed_changes_who():
    people = {f"p{number}": BOTH for number in range(100)}
    assert Counter(deal(people, {}).values()) == {"train": 60, "dev": 20, "test": 20}
    assert deal(people, {}) != deal(people, {}, seed=1)
