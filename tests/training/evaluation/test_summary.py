import itertools

import pytest

from livegate_training.data.manifest import Manifest
from livegate_training.evaluation.scores import Outcome, Scores
from livegate_training.evaluation.summary import summarise
from livegate_training.evaluation.tables import tables

_numbers = itertools.count()


def outcome(label, score, source="a", reasons=(), **fields):
    verdict = "spoof" if score is not None and score < 0.5 else "retry" if reasons else "live"
    number = str(next(_numbers))
    fields = {"medium": "stills", "path": number, "group": number, **fields}
    return Outcome(
        label=label, score=score, source=source, reasons=reasons, verdict=verdict, **fields
    )


def summary_of(outcomes, resamples=20):
    scores = Scores(
        model={"name": "m", "version": "1"},
        bundle_sha256="",
        thresholds={"low": 0.2, "standard": 0.5, "high": 0.8},
        split="dev",
        recordings_in_split=len(outcomes),
        outcomes=outcomes,
    )
    return summarise(scores, resamples)


@pytest.mark.parametrize(
    ("split", "published"),
    [
        ("dev", {"minifas": (8.1, 13.4), "facenox": (18.5, 24.4), "hairymax": (18.4, 25.4)}),
        ("test", {"minifas": (11.3, 15.2), "facenox": (20.6, 20.8), "hairymax": (18.3, 19.6)}),
    ],
)
def test_the_peers_figures_are_those_that_the_corpus_publishes(corpus, split, published):
    fields = {"source", "group", "label", "attack", "peers"}
    stills = [still for still in Manifest.open(corpus).stills if still.split == split]
    summary = summary_of([outcome(score=0, **one.model_dump(include=fields)) for one in stills], 2)
    for peer, figures in published.items():
        rates = summary.stills.mean.systems[peer]
        assert (100 * rates.eer.value, 100 * rates.acer.value) == pytest.approx(figures, abs=0.06)


def test_a_live_retry_is_a_rejection_and_an_attack_retry_is_not_a_pass():
    stills = summary_of(
        [
            outcome("live", 0.9),
            outcome("live", 0.9),
            outcome("live", 0.9, reasons=["blurry"], framing="crop"),
            outcome("live", None, reasons=["no_face"]),
            outcome("spoof", 0.9, reasons=["too_dark"]),
            outcome("spoof", 0.1, reasons=["too_dark"]),
        ]
    ).stills
    rates = stills.mean.systems["livegate"]
    assert (rates.bpcer.value, rates.apcer.value, rates.acer.value) == (0.5, 0, 0.25)
    assert rates.bpcer_at_apcer_5.value == 0.5
    retried = {name: (one.share.count, one.share.total) for name, one in stills.retries.items()}
    assert retried == {"live": (2, 4), "live_full_frame": (1, 3), "attack": (1, 2)}
    assert stills.retries["attack"].reasons == {"too_dark": 1}


def test_the_mean_is_plain_and_takes_pooled_sources_with_both_classes():
    stills = summary_of(
        [outcome("live", 0.1, "webcam01"), outcome("spoof", 0.1, "webcam02")]
        + [outcome(label, score, "big") for label, score in 9 * [("live", 0.9), ("spoof", 0.1)]]
        + [outcome("live", 0.1, "selfies"), outcome(None, 0.9, "kitchens")]
    ).stills
    assert list(stills.sources) == ["big", "selfies", "webcam"]
    assert stills.mean.systems["livegate"].acer.value == (0.5 + 0) / 2
    assert stills.sources["selfies"].systems["livegate"].acer is None


def test_each_level_and_kind_of_attack_has_its_own_rates():
    stills = summary_of(
        [outcome("live", score) for score in (0.1, 0.3, 0.5, 0.9)]
        + [outcome("spoof", score, attack="screen") for score in (0.1, 0.1, 0.3)]
        + [outcome("spoof", 0.6, attack="print")]
    ).stills
    levels = {name: (one.apcer.value, one.bpcer.value) for name, one in stills.mean.levels.items()}
    assert levels == {"low": (0.5, 0.25), "standard": (0.25, 0.5), "high": (0, 0.75)}
    rates = stills.sources["a"].systems["livegate"]
    assert {kind: one.value for kind, one in rates.apcer_by_attack.items()} == {
        "print": 1,
        "screen": 0,
    }
    assert (rates.worst_apcer.value, rates.worst_acer.value) == (1, 0.75)


def test_a_group_gets_every_outcome():
    group = summary_of(
        [
            outcome("live", score, reasons=reasons, demographic={"race": "A"}, peers={"p": 0.4})
            for score, reasons in [(0.9, []), (0.2, []), (0.9, ["too_dark"]), (None, ["no_face"])]
        ]
    ).stills.groups["race: A"]
    assert group.verdicts == {"live": 1, "spoof": 1, "retry": 2}
    assert (group.reasons, group.missed_faces) == ({"too_dark": 1, "no_face": 1}, 1)
    below = {name: one.value for name, one in group.below_threshold.items()}
    assert (below, group.bpcer.value) == ({"livegate": 1 / 3, "p": 1}, 0.75)


def test_clips_are_apart_from_stills_and_each_signal_is_measured():
    summary = summary_of(
        [
            outcome("live", 0.9, medium="clips", signals={"lbp": 1, "depth": 0, "temporal": 1}),
            outcome("spoof", 0.1, medium="clips", signals={"lbp": 0, "depth": 1}),
            outcome("live", 0.1),
        ]
    )
    assert summary.clips.mean.signal_eer == {"lbp": 0, "depth": 1}
    assert (summary.clips.mean.live, summary.stills.mean) == (1, None)
    assert "Clips: EER of each signal alone" in [table.title for table in tables(summary)]


def test_a_peer_is_left_out_where_it_lacks_scores():
    stills = summary_of(
        [outcome(label, 0.9, "a", peers={"p": 0.9}) for label in ("live", "spoof")]
        + [outcome("live", 0.9, "b", peers={"p": 0.9}), outcome("spoof", 0.9, "b")]
    ).stills
    assert [list(one.systems) for _, one in stills.compared] == [
        ["livegate", "p"],
        ["livegate"],
        ["livegate"],
    ]


def test_flips_and_retries_are_shares_of_the_right_verdicts():
    changed = [("live", "live"), ("live", "spoof"), ("live", "retry"), ("spoof", "retry")]
    outcomes = [
        outcome(label, float(label == "live"), perturbed={"mirror": verdict})
        for label, verdict in changed
    ]
    mirror = summary_of([*outcomes, outcome("live", 0.1)]).robustness["mirror"]
    assert {name: (one.count, one.total) for name, one in mirror} == {
        "flipped": (1, 4),
        "live_to_spoof": (1, 3),
        "spoof_to_live": (0, 1),
        "live_to_retry": (1, 3),
    }


def test_the_detector_is_measured_on_unlabelled_pictures_too():
    sightings = [
        {"faces": 1, "found": True, "landmark_error": 0.02, "second_found": False},
        {"faces": 2, "found": True, "landmark_error": 0.04, "second_found": True},
        {"faces": 0, "found": False},
        {"faces": 1},
    ]
    detector = summary_of([outcome(None, 0.9, sighting=one) for one in sightings]).detector
    assert (detector.found.value, detector.second_faces_found.value) == (2 / 3, 0.5)
    assert detector.median_landmark_error == pytest.approx(0.03)
    assert (detector.faces_in_empty_pictures.count, detector.faces_in_empty_pictures.total) == (
        1,
        1,
    )
