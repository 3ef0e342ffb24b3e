"""Limits and load. `long_clip` keeps the one thread busy for as long as its connection is open."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import pytest
from tests.servers import eventually
from tests.service.serving.calls import (
    posting,
    problem,
    raw_post,
    raw_response,
    raw_socket,
    timed,
    ws_open,
    ws_stream,
)

from livegate import Client, Overloaded, TooLarge
from livegate.v1 import liveness_pb2 as pb
from livegate.v1.liveness_pb2_grpc import LivenessServiceStub


@pytest.fixture(autouse=True)
def everything_is_released(tight):
    yield
    gauges = ("checks", "sessions", "upload_bytes", "queue_depth")
    eventually(lambda: not any(map(tight.metric, gauges)))


def detections(server):
    return server.metric("stage_seconds_count", stage="detect")


def test_a_flood_gets_only_answers_and_refusals(tight, photo):
    with ThreadPoolExecutor(16) as threads:
        responses = list(
            threads.map(lambda _: tight.http.post("/v1/liveness", content=photo), range(64))
        )
    assert {response.status_code for response in responses} == {200, 503}


def test_a_full_server_refuses_at_once_yet_serves_health_and_streams(tight, long_clip, blank):
    with posting(tight, long_clip), posting(tight, long_clip), Client(tight.grpc) as client:
        eventually(lambda: tight.metric("checks") == 2)
        with raw_post(tight, "Content-Length: 1000") as unsent:
            assert raw_response(unsent)[0] == 503
        response = tight.http.post("/v1/liveness", content=blank)
        assert problem(response) == (503, "overloaded")
        assert response.headers["retry-after"] == "1"
        with pytest.raises(Overloaded):
            client.check(blank)

        assert (
            tight.http.get("/healthz").status_code == tight.http.get("/readyz").status_code == 200
        )
        assert "result" in ws_stream(tight, timed(blank, 1))[-1]
        assert tight.metric("checks") == 2, "the stream had to wait for a clip"


def test_a_photo_overtakes_a_long_clip(tight, long_clip, blank):
    with posting(tight, long_clip):
        eventually(lambda: tight.metric("checks") == 1)
        assert tight.http.post("/v1/liveness", content=blank).status_code == 200
        assert tight.metric("checks") == 1


@pytest.mark.parametrize("interface", ["http", "grpc_check"])
def test_work_stops_when_its_caller_has_gone(tight, long_clip, blank, interface):
    before = detections(tight)
    cancelled = tight.metric("requests_total", interface=interface, code="cancelled")
    with ExitStack() as stack:
        if interface == "http":
            stack.enter_context(posting(tight, long_clip))
        else:
            stub = LivenessServiceStub(stack.enter_context(grpc.insecure_channel(tight.grpc)))
            stack.callback(stub.Check.future(pb.CheckRequest(media={"data": long_clip})).cancel)
        eventually(lambda: detections(tight) > before)
    eventually(lambda: tight.metric("checks") == 0)
    assert tight.metric("requests_total", interface=interface, code="cancelled") == cancelled + 1

    # Work that went on would take its turns on the one thread between these photos.
    tight.http.post("/v1/liveness", content=blank)
    settled = detections(tight)
    tight.http.post("/v1/liveness", content=blank)
    assert detections(tight) == settled + 1 < before + 590


def test_a_declared_size_is_refused_before_the_body_is_sent(tight):
    for header in (
        "Content-Length: 5000000",
        "Content-Length: 300000\r\nContent-Type: application/json",
    ):
        with raw_post(tight, header) as connection:
            status, body = raw_response(connection)
        assert (status, body["code"]) == (413, "too_large")


def test_an_endless_chunked_body_is_refused_and_cut_off(tight):
    chunk = b"10000\r\n" + bytes(0x10000) + b"\r\n"
    with raw_post(tight, "Transfer-Encoding: chunked", chunk * 70) as connection:
        assert raw_response(connection)[0] == 413
        with pytest.raises(ConnectionError):
            eventually(lambda: connection.sendall(chunk))


def test_a_slow_upload_and_slow_headers_time_out(tight):
    with raw_post(tight, "Content-Length: 1000", b"some") as upload, raw_socket(tight) as headers:
        headers.sendall(b"GET /healthz HTTP/1.1\r\n")
        status, body = raw_response(upload)
        assert (status, body["code"]) == (408, "timed_out")
        assert headers.recv(1) == b""


def test_endless_headers_are_refused(tight):
    with raw_socket(tight) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nCookie: " + b"x" * 66_000)
        assert connection.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 400"


def test_bytes_in_flight_are_bounded(tight):
    with raw_post(tight, "Content-Length: 4000000", bytes(3_500_000)):
        eventually(lambda: tight.metric("upload_bytes") == 3_500_000)
        response = tight.http.post("/v1/liveness", content=bytes(3_000_000))
    assert problem(response) == (503, "overloaded")


def test_open_sessions_are_bounded(tight):
    with ws_open(tight), ws_open(tight), Client(tight.grpc) as client:
        eventually(lambda: tight.metric("sessions") == 2)
        assert ws_stream(tight, [])[0]["error"]["code"] == "overloaded"
        with pytest.raises(Overloaded):
            list(client.stream([]))


def test_a_frames_size_is_bounded(tight):
    with Client(tight.grpc) as client, pytest.raises(TooLarge):
        list(client.stream(timed(bytes(100_001), 1)))
    with ws_open(tight) as websocket:
        websocket.send(bytes(100_009))
        assert eventually(lambda: websocket.close_code) == 1009
