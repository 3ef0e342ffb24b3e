"""Every interface gives the library's answer."""

import asyncio
import base64
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import pytest
from PIL import Image
from tests.service.serving.calls import comparable, ws_stream

from livegate import AsyncClient, MediaLimits
from livegate.media import open_media

OPTIONS = {"security": "high", "explain": True, "best_frame": True}


def encoded(data):
    return base64.b64encode(data).decode()


def test_a_photo_gets_the_librarys_result_in_every_form(server, client, liveness, photo):
    expected = comparable(liveness.check(photo, **OPTIONS))
    assert expected["score"] is not None and expected["maps"] and expected["best_frame"]
    for body in (
        {"content": photo},
        {"content": photo, "headers": {"content-type": "application/json"}},
        {"content": photo, "headers": {"content-type": "multipart/form-data"}},
        {"files": {"file": ("自撮り.png", photo, "video/mp4")}},
        {"files": {"image": photo}},
        {"json": {"image": encoded(photo)}},
    ):
        assert (
            comparable(server.http.post("/v1/liveness", params=OPTIONS, **body).json()) == expected
        )
    assert comparable(client.check(photo, **OPTIONS)) == expected


def test_the_client_takes_what_the_library_takes(client, liveness, face, photo, tmp_path):
    (tmp_path / "face.jpg").write_bytes(photo)
    for source in (face, Image.fromarray(face), tmp_path / "face.jpg", bytearray(photo)):
        assert comparable(client.check(source)) == comparable(liveness.check(source))


def test_no_face_has_no_score_over_grpc_too(client, liveness, blank):
    result = client.check(blank)
    assert (result.verdict, result.score, result.face) == ("retry", None, None)
    assert comparable(result) == comparable(liveness.check(blank))


def test_a_burst_gets_the_librarys_result(server, client, liveness, photo):
    burst = [photo] * 3
    expected = comparable(liveness.check(burst, interval_ms=150))
    assert expected["media"]["kind"] == "burst"
    for body in (
        {"files": [("frames", frame) for frame in burst], "data": {"interval_ms": "150"}},
        {"json": {"frames": [encoded(frame) for frame in burst], "interval_ms": 150}},
    ):
        assert comparable(server.http.post("/v1/liveness", **body).json()) == expected
    assert comparable(client.check(burst, interval_ms=150)) == expected


@pytest.mark.parametrize("name", ["live_clip", "attack_clip"])
def test_a_clip_gets_one_result_posted_or_streamed(server, client, liveness, name, request):
    path = request.getfixturevalue(name)
    expected = comparable(liveness.check(path))
    posted = server.http.post("/v1/liveness", files={"video": path.read_bytes()})
    assert comparable(posted.json()) == comparable(client.check(path)) == expected

    with closing(open_media(path, MediaLimits()).frames()) as decoded:
        frames = [(time_ms, picture.rgb()) for time_ms, picture in decoded]
    *updates, over_grpc = client.stream(frames, recorded=True)
    lossless = [
        (time_ms, cv2.imencode(".bmp", rgb[..., ::-1])[1].tobytes()) for time_ms, rgb in frames
    ]
    *ws_updates, over_websocket = ws_stream(server, lossless, {"recorded": True})

    expected["media"]["kind"] = "stream"
    assert comparable(over_grpc) == comparable(over_websocket["result"]) == expected
    assert len(updates) == expected["media"]["frames_analyzed"]
    assert [{"update": update.model_dump(mode="json")} for update in updates] == ws_updates


def test_the_async_client_answers_as_the_library_does(server, liveness, photo):
    async def frames():
        for index in range(3):
            yield index * 100, photo

    async def main():
        async with AsyncClient(server.grpc) as client:
            checked = await client.check(photo, explain=True)
            return checked, [event async for event in client.stream(frames(), recorded=True)]

    checked, events = asyncio.run(main())
    session = liveness.session(recorded=True)
    assert events[:-1] == [session.push(photo, index * 100) for index in range(3)]
    assert comparable(events[-1]) == comparable(session.result())
    assert comparable(checked) == comparable(liveness.check(photo, explain=True))


def test_64_concurrent_calls_equal_serial_ones(server, client, liveness, astronaut):
    crops = (astronaut[shift : shift + 256, 96:352, ::-1] for shift in range(0, 32, 2))
    photos = [cv2.imencode(".jpg", crop)[1].tobytes() for crop in crops]
    serial = [comparable(liveness.check(photo)) for photo in photos]
    assert len({str(result) for result in serial}) == 16

    def call(index):
        photo = photos[index % 16]
        if index < 32:
            return comparable(client.check(photo))
        return comparable(server.http.post("/v1/liveness", content=photo).json())

    with ThreadPoolExecutor(64) as threads:
        assert list(threads.map(call, range(64))) == serial * 4
