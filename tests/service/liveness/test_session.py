import math
import tracemalloc

import cv2
import numpy as np
import pytest
from tests.samples import clip, photo

from livegate import BadRequest, MediaLimits, TooLarge, Undecodable, UnsupportedMedia
from livegate.media import open_media
from livegate.vision.geometry import resize

SIZE = (480, 360)


def read(path):
    frames = open_media(path, MediaLimits()).frames()
    return [(time_ms, resize(picture.rgb(), *SIZE)) for time_ms, picture in frames]


def retimed(footage, fps, jitter_ms=0):
    """What a camera at this rate would have sent."""
    rng, times = np.random.default_rng(0), np.array([time_ms for time_ms, _ in footage])
    wanted = np.arange(0, times[-1], 1000 / fps)
    wanted += rng.uniform(0, jitter_ms, len(wanted))
    return [(float(t), footage[np.abs(times - t).argmin()][1]) for t in wanted]


def joined(*parts):
    pictures = [picture for part in parts for _, picture in retimed(part, 10)]
    return [(100.0 * index, picture) for index, picture in enumerate(pictures)]


def run(liveness, footage, **options):
    session = liveness.session(**options)
    for time_ms, picture in footage:
        session.push(picture, time_ms)
    return session.result()


def codes(result):
    return [reason.code for reason in result.reasons]


@pytest.fixture(scope="module")
def live(live_clip):
    return read(live_clip)


@pytest.fixture(scope="module")
def attack(attack_clip):
    return read(attack_clip)


@pytest.fixture(scope="module")
def covered():
    return [(time_ms, np.zeros((*SIZE[::-1], 3), np.uint8)) for time_ms in (0, 600)]


@pytest.mark.parametrize(("fps", "jitter_ms"), [(5, 0), (10, 0), (15, 30), (30, 0), (60, 10)])
def test_the_frame_rate_does_not_change_the_verdict(liveness, live, attack, fps, jitter_ms):
    for footage, verdict in (live, "live"), (attack, "spoof"):
        result = run(liveness, retimed(footage, fps, jitter_ms), recorded=True)
        assert result.verdict == verdict
        assert result.media.frames_analyzed <= footage[-1][0] / 100 + 2


def test_a_clip_and_a_session_of_its_frames_give_one_result(liveness, live_clip):
    pushed = run(liveness, open_media(live_clip, MediaLimits()).frames(), recorded=True)
    posted = liveness.check(live_clip)
    assert posted.signals.temporal is not None
    same = {"verdict", "score", "signals", "face", "interval"}
    assert pushed.model_dump(include=same) == posted.model_dump(include=same)


def test_a_stream_is_decided_within_a_second_but_a_recording_never_early(liveness, live, attack):
    for footage, verdict in (live, "live"), (attack, "spoof"):
        session = liveness.session()
        updates = (session.push(picture, time_ms) for time_ms, picture in retimed(footage, 15))
        assert next(update for update in updates if update.done).time_ms < 1000
        assert session.result().verdict == verdict
    session = liveness.session(recorded=True)
    assert not any(session.push(picture, time_ms).done for time_ms, picture in live)


@pytest.mark.parametrize("order", [1, -1])
def test_a_live_clip_joined_to_an_attack_is_a_spoof(liveness, live, attack, order):
    footage = joined(*[live, attack][::order])
    posted = clip([picture for _, picture in footage], times_ms=[int(t) for t, _ in footage])
    assert liveness.check(posted).verdict == "spoof"


def test_a_fade_between_an_attack_and_a_live_face_is_a_spoof(liveness, live, attack):
    fade = [
        (100 * k, cv2.addWeighted(attack[-1][1], 1 - k / 9, live[0][1], k / 9, 0))
        for k in range(10)
    ]
    assert run(liveness, joined(attack, fade, live), recorded=True).verdict == "spoof"


def test_covering_the_camera_after_an_attack_buys_no_second_try(liveness, live, attack, covered):
    result = run(liveness, joined(attack[:4], covered, live))
    assert result.verdict == "spoof"
    assert result.interval.end_ms < 500


def test_a_lost_face_discards_the_evidence_for_live(liveness, live, covered):
    result = run(liveness, joined(live, covered))
    assert (result.verdict, codes(result)) == ("retry", ["track_lost"])


def test_the_verdict_covers_only_the_track_after_a_gap(liveness, live, covered):
    footage = joined(live, covered, live)
    result = run(liveness, footage)
    assert result.verdict == "live"
    assert result.interval.start_ms == 100 * len(joined(live, covered))
    assert result.interval.end_ms == footage[-1][0]


def test_a_swapped_face_cannot_use_the_first_ones_evidence(liveness, live, astronaut):
    other = resize(astronaut[:270, 50:410], *SIZE)
    footage = joined(live)
    result = run(liveness, [*footage, (footage[-1][0] + 100, other)], best_frame=True)
    assert result.verdict != "live"
    assert result.interval.start_ms == footage[-1][0] + 100


def test_an_edited_recording_is_not_live(liveness, live):
    mirrored = [(time_ms, np.roll(picture[:, ::-1], 60, 1)) for time_ms, picture in live]
    assert run(liveness, joined(live, mirrored), recorded=True).verdict != "live"


def shifted(rng, picture, reach=4):
    move = np.column_stack([np.eye(2), rng.uniform(-reach, reach, 2)])
    return cv2.warpAffine(picture, move, SIZE, borderMode=cv2.BORDER_REPLICATE)


def noisy(rng, picture, sigma=6):
    return (
        (picture + sigma * rng.standard_normal(picture.shape, np.float32)).clip(0, 255).astype("u1")
    )


DISGUISES = {
    "identical": lambda rng, picture: picture,
    "re-encoded": lambda rng, picture: photo(picture, quality=int(rng.integers(30, 95))),
    "noisy": noisy,
    "shifted": shifted,
    "rolled": lambda rng, picture: np.roll(picture, rng.integers(-12, 13, 2), (0, 1)),
    "flickering": lambda rng, picture: cv2.convertScaleAbs(picture, alpha=rng.uniform(0.85, 1.1)),
    "all at once": lambda rng, picture: photo(noisy(rng, shifted(rng, picture)), quality=60),
}


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("loop", [1, 2])
def test_a_frame_or_two_sent_over_and_over_is_not_live(liveness, live, disguise, loop):
    rng, pictures = np.random.default_rng(0), [live[-1][1], live[-3][1]][:loop]
    footage = [(50 * k, DISGUISES[disguise](rng, pictures[k // 2 % loop])) for k in range(40)]
    result = run(liveness, footage)
    assert result.verdict != "live"
    assert "frozen_frames" in codes(result)


@pytest.mark.parametrize(("reach", "sigma"), [(0, 0), (0, 5), (0.5, 2), (1, 0), (4, 3)])
@pytest.mark.parametrize("loop", [1, 2])
def test_a_still_or_two_made_into_a_video_is_not_live(liveness, live, reach, sigma, loop):
    rng, pictures = np.random.default_rng(0), [live[-1][1], live[-3][1]]
    frames = [noisy(rng, shifted(rng, pictures[k % loop], reach), sigma) for k in range(40)]
    assert liveness.check(clip(frames, times_ms=range(0, 4000, 100))).verdict != "live"


def test_the_stillest_people_are_not_taken_for_a_frozen_picture(liveness, corpus):
    for path in sorted(corpus.glob("clips/webcam1[29]/*")):
        assert "frozen_frames" not in codes(liveness.check(path))


def test_a_stream_of_one_frame_or_of_none_is_not_enough(liveness, live):
    for result in run(liveness, live[:1]), liveness.check([live[0][1]]), run(liveness, []):
        assert (result.verdict, codes(result)) == ("retry", ["not_enough_frames"])


def test_a_burst_is_a_session_of_its_photos(liveness, live):
    result = liveness.check([picture for _, picture in retimed(live, 4)], interval_ms=250)
    assert (result.verdict, result.media.kind) == ("live", "burst")


@pytest.mark.parametrize(
    ("count", "interval_ms", "error"),
    [(0, 100, BadRequest), (3, 0, BadRequest), (3, math.nan, BadRequest), (101, 100, TooLarge)],
)
def test_a_bad_burst_is_refused(liveness, astronaut, count, interval_ms, error):
    with pytest.raises(error):
        liveness.check([astronaut] * count, interval_ms=interval_ms)


def test_bad_frames_and_times_leave_a_session_as_it_was(liveness, live):
    session = liveness.session(recorded=True)
    for time_ms, picture in joined(live):
        with pytest.raises((Undecodable, UnsupportedMedia)):
            session.push(photo(picture)[:3000], time_ms)
        with pytest.raises(BadRequest):
            session.push(picture, math.nan)
        assert session.push(picture, time_ms).analyzed
        assert not session.push(np.zeros_like(picture), time_ms - 500).analyzed
    assert session.result().score == run(liveness, joined(live), recorded=True).score


def test_a_change_of_frame_size_starts_a_new_track(liveness, live):
    smaller = [(time_ms, resize(picture, 400, 300)) for time_ms, picture in live]
    result = run(liveness, joined(live, smaller))
    assert (result.verdict, result.media.width) == ("live", 400)
    assert result.interval.start_ms == 100 * len(joined(live))


def test_memory_does_not_grow_with_a_sessions_length(liveness, live):
    there_and_back = [picture for _, picture in joined(live) + joined(live)[::-1]]
    session, held = liveness.session(recorded=True), []
    tracemalloc.start()
    for index in range(4 * len(there_and_back)):
        session.push(there_and_back[index % len(there_and_back)], 100 * index)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(held) < 16 * there_and_back[0].nbytes
