"""Damaged input never crashes or hangs a server, and never gets a 500.

LIVEGATE_FUZZ_COUNT=10000 pytest -s tests/service/fuzz
"""

import base64
import json
import os
import re
import socket
import struct
from collections import Counter
from contextlib import suppress
from random import Random
from types import SimpleNamespace

import grpc
import httpx
import pytest
from tests.samples import photo
from tests.servers import running_server
from tests.service.fuzz.mutations import clips, mutate, mutate_json, photos
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from livegate.v1 import liveness_pb2 as pb

COUNT = int(os.environ.get("LIVEGATE_FUZZ_COUNT", "400"))
HANG_SECONDS = 60
PATH = "/v1/liveness?explain=true&best_frame=true&security=high"
METHOD = "/livegate.v1.LivenessService/"
TIMES_MS = [0, -1, 1e308, -1e308, 5e-324, float("inf"), float("nan")]

REFUSALS = {"bad_request", "unauthorized", "too_large", "unsupported_media", "undecodable"}
# What the HTTP parser does by itself with a request that is not HTTP, or that never ends.
TRANSPORT = {"http 2xx", "http 3xx", "http 4xx", "closed"}
ACCEPTABLE = {"answered", *REFUSALS, *TRANSPORT}


@pytest.fixture(scope="module")
def target(astronaut):
    with running_server() as server, grpc.insecure_channel(server.grpc) as channel:
        yield SimpleNamespace(server=server, channel=channel, face=photo(astronaut[:256, 96:352]))


def some_photo(target, random):
    """Mostly tiny and faceless, which is cheap; sometimes a face, which reaches the models."""
    return target.face if random.random() < 0.03 else random.choice(photos())


def post(target, body, content_type="application/octet-stream"):
    response = target.server.http.post(PATH, content=body, headers={"content-type": content_type})
    return "answered" if response.status_code == 200 else response.json()["code"]


def posted_photo(target, random):
    return post(target, mutate(random, some_photo(target, random)))


def posted_clip(target, random):
    return post(target, mutate(random, random.choice(clips())))


def multipart_body(target, random):
    content_type = "multipart/form-data; boundary=cut"
    data = some_photo(target, random)
    burst = [("frames", data), ("frames", data), ("interval_ms", (None, b"100"))]
    files = random.choice([[("file", ("selfie.jpg", data, "image/jpeg"))], burst])
    request = httpx.Request("POST", PATH, files=files, headers={"content-type": content_type})
    return post(target, mutate(random, request.read()), content_type)


def json_body(target, random):
    text = base64.b64encode(some_photo(target, random)).decode()
    burst = {"frames": [text, text], "interval_ms": 100}
    fields = random.choice([{"image": text}, {"image": f"data:image/png;base64,{text}"}, burst])
    return post(target, mutate_json(random, fields), "application/json")


def http_head(target, random):
    body = some_photo(target, random)
    head = (
        f"POST {PATH} HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost\r\n"
        "Authorization: Bearer key\r\nX-Request-ID: one\r\nContent-Type: image/jpeg; charset=utf-8"
    )
    # The framing stays whole, so that the server has no reason to wait for more.
    framing = f"\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", target.server.http_port), HANG_SECONDS) as peer:
        with suppress(ConnectionError):
            peer.sendall(mutate(random, head.encode()) + framing.encode() + body)
            if status := re.match(rb"HTTP/1.1 (\d)", peer.recv(64)):
                return f"http {status[1].decode()}xx"
        return "closed"


def some_payload(target, random):
    format = random.choice([None, None, pb.PIXEL_FORMAT_BGR, pb.PIXEL_FORMAT_NV12])
    if format is None:
        return pb.Payload(data=some_photo(target, random))
    size = 24 if format == pb.PIXEL_FORMAT_NV12 else 48
    return pb.Payload(data=random.randbytes(size), format=format, width=4, height=4)


def some_time(random, index):
    return random.choice(TIMES_MS) if random.random() < 0.1 else 100 * index


def grpc_outcome(call):
    try:
        call()
    except grpc.RpcError as error:
        return error.details().partition(":")[0]
    return "answered"


def grpc_check(target, random):
    payload = some_payload(target, random)
    burst = {"frames": [payload] * 2, "interval_ms": some_time(random, 1)}
    request = pb.CheckRequest(
        **random.choice([{"media": payload}, burst]), security=3, explain=True
    )
    data = mutate(random, request.SerializeToString())
    check = target.channel.unary_unary(METHOD + "Check")
    return grpc_outcome(lambda: check(data, timeout=HANG_SECONDS))


def grpc_stream(target, random):
    payload = some_payload(target, random)
    requests = [pb.StreamRequest(config={"recorded": random.random() < 0.5, "explain": True})] + [
        pb.StreamRequest(frame={"time_ms": some_time(random, index), "picture": payload})
        for index in range(3)
    ]
    messages = [request.SerializeToString() for request in requests]
    index = random.randrange(len(messages))
    messages[index] = mutate(random, messages[index])
    stream = target.channel.stream_stream(METHOD + "Stream")
    return grpc_outcome(lambda: list(stream(iter(messages), timeout=HANG_SECONDS)))


def websocket(target, random):
    config = {"config": {"recorded": random.random() < 0.5, "security": "high", "credential": None}}
    data = some_photo(target, random)
    frames = [struct.pack("<d", some_time(random, index)) + data for index in range(3)]
    messages = [json.dumps(config), *frames, '{"end": true}']
    if index := random.choice([0, 0, 1, 2, 3]):
        messages[index] = mutate(random, messages[index])
    else:
        messages[0] = mutate_json(random, config).decode(errors="replace")
    with connect(target.server.ws_url, proxy=None) as peer:
        with suppress(ConnectionClosed):  # The server may have answered already.
            for message in messages:
                peer.send(message)
        while "update" in (event := json.loads(peer.recv(HANG_SECONDS))):
            pass
    return "answered" if "result" in event else event["error"]["code"]


SHARES = {
    posted_photo: 0.3,
    posted_clip: 0.25,
    multipart_body: 0.075,
    json_body: 0.075,
    http_head: 0.075,
    grpc_check: 0.075,
    grpc_stream: 0.075,
    websocket: 0.075,
}


@pytest.mark.parametrize("send", SHARES)
def test_damaged_input_gets_an_answer_or_a_refusal(target, send):
    server, outcomes = target.server, Counter()
    start = len(server.lines)
    for seed in range(round(COUNT * SHARES[send])):
        try:
            outcome = send(target, Random(f"{send.__name__} {seed}"))
        except Exception as error:
            error.add_note(f"seed {seed}; the server's exit status is {server.process.poll()}")
            raise
        assert outcome in ACCEPTABLE, f"seed {seed}: {server.lines[-2:]}"
        outcomes[outcome] += 1
    print(send.__name__, outcomes.total(), dict(outcomes))

    assert len(outcomes) > 1, "the damage should be neither always fatal nor always harmless"
    assert post(target, target.face) == "answered"
    noise = [line for line in server.lines[start:] if not line.startswith("{")]
    assert noise == []
    assert [line for line in server.lines[start:] if json.loads(line)["level"] == "error"] == []
