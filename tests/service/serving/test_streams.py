import asyncio
import itertools
import json
import subprocess
import sys
import time
from pathlib import Path

import cv2
import pytest
from tests.servers import eventually
from tests.service.serving.calls import comparable, timed, ws_frame, ws_open, ws_rest, ws_stream

from livegate import AsyncClient, BadRequest, Client, TimedOut, TooLarge, UnsupportedMedia


def camera(picture, fps):
    """Never ends, so only the server can end the stream."""
    for index in itertools.count():
        yield index * 1000 / fps, picture
        time.sleep(1 / fps)


def test_a_live_stream_is_decided_as_soon_as_the_evidence_suffices(server, liveness, live_clip):
    capture, session = cv2.VideoCapture(live_clip), liveness.session()
    with ws_open(server) as websocket:
        for time_ms in itertools.count(0, 100):
            capture.set(cv2.CAP_PROP_POS_MSEC, time_ms)
            frame = cv2.imencode(".jpg", capture.read()[1])[1].tobytes()
            websocket.send(ws_frame(time_ms, frame))
            update = json.loads(websocket.recv())["update"]
            assert update == session.push(frame, time_ms).model_dump(mode="json")
            if update["done"]:
                break
        [final] = ws_rest(websocket)
    assert comparable(final["result"]) == comparable(session.result())
    assert websocket.close_code == 1000


def test_a_fast_sender_builds_no_backlog(server, client, blank):
    frames = timed(blank, 1200, fps=120)  # sent at once; a hundred are due for analysis
    dropped = server.metric("dropped_frames_total")
    *updates, final = ws_stream(server, frames)
    assert len(updates) == final["result"]["media"]["frames_analyzed"] < 100
    assert updates[-1]["update"]["time_ms"] > frames[-1][0] - 120
    assert server.metric("dropped_frames_total") > dropped

    *updates, _ = client.stream(timed(blank, 300))
    assert len(updates) < 300 and updates[-1].time_ms == 29_900


def test_a_recorded_stream_drops_nothing(client, blank):
    *updates, _ = client.stream(timed(blank, 20), recorded=True)
    assert [update.time_ms for update in updates] == list(range(0, 2000, 100))


def test_the_time_limit_ends_a_live_stream_with_a_result(tight, blank):
    with Client(tight.grpc) as client:
        *updates, result = client.stream(camera(blank, fps=5))
    assert {update.reasons[0].message for update in updates} == {"Look at the camera"}
    assert (result.verdict, result.reasons[0].code) == ("retry", "no_face")


def test_a_stream_of_nothing_is_not_live(client):
    [result] = client.stream([])
    assert (result.verdict, result.reasons[0].code) == ("retry", "not_enough_frames")


def test_corrupt_and_backward_frames_are_skipped_and_a_new_size_is_taken(client, blank, face):
    frames = [(0, blank), (100, blank[:300]), (200, b"text"), (-50, blank), (300, face[:200])]
    *updates, result = client.stream(frames, recorded=True)
    assert [update.time_ms for update in updates] == [0, 300]
    assert (result.media.height, result.media.frames_analyzed) == (200, 2)


def test_a_stream_of_corrupt_frames_names_the_cause(client, blank):
    for frames in (timed(b"text", 1), [(-100, blank), *timed(b"text", 5), (900, blank)]):
        with pytest.raises(UnsupportedMedia):
            list(client.stream(frames, recorded=True))


def test_a_time_that_is_not_finite_is_refused(client, blank):
    with pytest.raises(BadRequest, match="finite"):
        list(client.stream([(float("nan"), blank)]))


def test_a_recording_is_held_to_a_clips_limits(client, blank):
    for frames in ([(0, blank), (61_000, blank)], [(0, blank), *[(0, b"")] * 3700]):
        with pytest.raises(TooLarge):
            list(client.stream(frames, recorded=True))


@pytest.mark.parametrize(
    "messages",
    [
        ["not json"],
        ["{}"],
        ['{"end": false}'],
        ['{"config": {"securty": "high"}}'],
        ['{"config": {}}', '{"config": {}}'],
        [b"short"],
    ],
)
def test_a_malformed_websocket_message_ends_with_an_error(server, messages):
    with ws_open(server) as websocket:
        for message in messages:
            websocket.send(message)
        [event] = ws_rest(websocket)
    assert (event["error"]["code"], websocket.close_code) == ("bad_request", 4400)


def test_a_silent_client_times_out(tight, blank):
    def stalled():
        yield 0, blank
        eventually(
            lambda: tight.metric("requests_total", code="timed_out", interface="grpc_stream")
        )

    with ws_open(tight) as websocket, Client(tight.grpc) as client:
        with pytest.raises(TimedOut):
            list(client.stream(stalled()))
        assert ws_rest(websocket)[0]["error"]["code"] == "timed_out"
    assert tight.metric("sessions") == 0


def test_vanished_clients_free_their_sessions_and_touch_no_other(server, client, blank):
    with ws_open(server) as kept, ws_open(server) as cut:
        for websocket in (kept, cut):
            websocket.send(ws_frame(0, blank))
            websocket.recv()
        stream = client.stream(camera(blank, fps=5))
        next(stream)
        assert server.metric("sessions") == 3
        cut.close_socket()
        stream.close()
        eventually(lambda: server.metric("sessions") == 1)
        kept.send('{"end": true}')
        assert ws_rest(kept)[0]["result"]["media"]["frames_analyzed"] == 1
    assert server.metric("sessions") == server.metric("upload_bytes") == 0
    assert not server.logged("internal error")


def test_a_failing_camera_raises_rather_than_ending_the_stream(client, blank):
    def unplugged():
        yield 0, blank
        raise OSError("unplugged")

    with pytest.raises(OSError, match="unplugged"):
        list(client.stream(unplugged()))


def test_the_async_client_gets_the_ending_while_it_is_still_sending(server, guarded, photo):
    async def outcome(address, picture):
        async def flood():
            for index in itertools.count():
                yield index * 10, picture

        async with AsyncClient(address) as client:
            try:
                return [type(event) async for event in client.stream(flood(), recorded=True)][-1]
            except Exception as error:
                return error.code

    for _ in range(10):
        assert asyncio.run(outcome(guarded.grpc, photo)) == "unauthorized"
        assert asyncio.run(outcome(server.grpc, b"text" * 20_000)) == "unsupported_media"


def test_the_kiosk_example_reaches_a_verdict(server, live_clip):
    example = Path(__file__).parents[3] / "examples/kiosk.py"
    command = [sys.executable, example, live_clip, "--server", server.grpc]
    before = len(server.logged("call", interface="grpc_stream", code="ok"))
    run = subprocess.run(command, capture_output=True, text=True, timeout=120)
    [call] = eventually(lambda: server.logged("call", interface="grpc_stream", code="ok")[before:])
    assert run.stdout.splitlines()[-1].split(":")[0] == call["verdict"] != "spoof"
    assert (run.returncode, run.stderr) == (0 if call["verdict"] == "live" else 1, "")
