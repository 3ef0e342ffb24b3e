import json
import signal

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from tests.servers import eventually, running_server
from tests.service.serving.calls import (
    posting,
    raw_post,
    raw_response,
    raw_socket,
    ws_frame,
    ws_open,
    ws_rest,
    ws_stream,
)

from livegate import Client


def test_sigterm_turns_readiness_off_and_finishes_what_is_in_flight(blank):
    finish = []

    def frames():
        yield 0, blank
        eventually(lambda: finish)
        yield 100, blank

    with (
        running_server(shutdown_delay_seconds=2, max_idle_seconds=60) as server,
        raw_post(server, f"Content-Length: {len(blank)}", blank[:10]) as upload,
        ws_open(server) as websocket,
        Client(server.grpc) as client,
        grpc.insecure_channel(server.grpc) as channel,
    ):
        health = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        assert next(health).status == health_pb2.HealthCheckResponse.SERVING
        stream = client.stream(frames())
        next(stream)

        server.process.send_signal(signal.SIGTERM)
        assert next(health).status == health_pb2.HealthCheckResponse.NOT_SERVING
        assert server.http.get("/readyz").status_code == 503
        late = server.http.post("/v1/liveness", content=blank)
        assert (late.status_code, late.headers["connection"]) == (200, "close")
        [refused] = eventually(lambda: [it for it in ws_stream(server, []) if "error" in it])
        assert refused["error"]["code"] == "unavailable"

        finish.append(True)
        assert list(stream)[-1].media.frames_analyzed == 2
        websocket.send(ws_frame(0, blank))
        websocket.send(json.dumps({"end": True}))
        assert "result" in ws_rest(websocket)[-1]
        with pytest.raises(ConnectionError):
            eventually(lambda: raw_socket(server).close())
        upload.sendall(blank[10:])
        assert raw_response(upload)[0] == 200
        assert server.process.wait(30) == 0  # sooner than the 40 s that a health watch could take
    assert server.logged("stopping", unfinished=0)
    assert all(json.loads(line)["level"] == "info" for line in server.lines)


def test_shutdown_is_bounded_whatever_is_in_flight(long_clip):
    with (
        running_server(shutdown_seconds=0.2, max_idle_seconds=600) as server,
        raw_post(server, "Content-Length: 1000", b"never finished"),
        posting(server, long_clip),
        ws_open(server) as websocket,
    ):
        eventually(lambda: server.metric("checks") and server.metric("sessions"))
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
        assert ws_rest(websocket) == []
    assert server.logged("stopping", unfinished=3)


def test_a_grpc_port_in_use_stops_start_up(server):
    refused = pytest.raises(AssertionError, match="cannot listen for gRPC")
    with refused as raised, running_server(grpc_port=server.grpc_port):
        pass
    assert "Traceback" not in str(raised.value)
