import subprocess
import sys
from pathlib import Path

import cv2
import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from livegate import (
    BadRequest,
    Client,
    Result,
    SignedResult,
    TooLarge,
    Unavailable,
    Undecodable,
    UnsupportedMedia,
    Update,
)
from livegate.liveness import result as results
from livegate.v1 import liveness_pb2 as pb
from livegate.v1.liveness_pb2_grpc import LivenessServiceStub

ROOT = Path(__file__).parents[3]


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.grpc) as channel:
        yield channel


def test_the_committed_stubs_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "proto/generate.py", tmp_path], check=True)
    fresh = list(tmp_path.rglob("*.py*"))
    assert len(fresh) == 4
    for path in fresh:
        committed = ROOT / "service" / path.relative_to(tmp_path)
        assert committed.read_text() == path.read_text(), "run `make proto`"


def test_messages_have_the_fields_of_their_models():
    parts = ("Reason", "Face", "Box", "Signals", "Media", "Interval", "ModelName", "Maps")
    for model in (Result, Update, SignedResult, *(getattr(results, name) for name in parts)):
        assert set(getattr(pb, model.__name__).DESCRIPTOR.fields_by_name) == set(model.model_fields)


def test_health_and_reflection_need_no_key(guarded):
    name = "livegate.v1.LivenessService"
    with grpc.insecure_channel(guarded.grpc) as channel:
        health = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(service=name)
        )
        assert health.status == health_pb2.HealthCheckResponse.SERVING
        reflected = ProtoReflectionDescriptorDatabase(channel)
        assert name in reflected.get_services()
        methods = reflected.FindFileContainingSymbol(name).service[0].method
        assert [method.name for method in methods] == ["Check", "Stream", "CreateToken"]


def test_raw_bgr_and_nv12_are_read(channel, liveness, face):
    i420 = cv2.cvtColor(face, cv2.COLOR_RGB2YUV_I420)
    nv12 = i420[:256].tobytes() + i420[256:].reshape(2, -1).T.tobytes()
    for format, data, rgb in (
        (pb.PIXEL_FORMAT_BGR, face[..., ::-1].tobytes(), face),
        (pb.PIXEL_FORMAT_NV12, nv12, cv2.cvtColor(i420, cv2.COLOR_YUV2RGB_I420)),
    ):
        media = pb.Payload(data=data, format=format, width=256, height=256)
        response = LivenessServiceStub(channel).Check(pb.CheckRequest(media=media))
        assert response.result.score == liveness.check(rgb).score


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("Check", b"\xff\xff\xff"),
        ("Check", b""),
        ("Check", pb.CheckRequest(media={"data": b"x"}, security=9).SerializeToString()),
        ("Check", pb.CheckRequest(media={"format": 9}).SerializeToString()),
        (
            "Check",
            pb.CheckRequest(media={"format": 1, "width": 2, "height": 2}).SerializeToString(),
        ),
        ("Check", pb.CheckRequest(frames=[{}], interval_ms=float("nan")).SerializeToString()),
        ("Stream", b"\xff\xff\xff"),
        ("Stream", b""),
    ],
)
def test_a_malformed_message_is_a_bad_request(channel, method, message):
    with pytest.raises(grpc.RpcError) as raised:
        list(channel.unary_stream(f"/livegate.v1.LivenessService/{method}")(message))
    assert raised.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert raised.value.details().startswith("bad_request: ")


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        (b"", Undecodable),
        (b"text", UnsupportedMedia),
        ("missing.jpg", BadRequest),
        ([], BadRequest),
    ],
)
def test_the_client_raises_what_the_library_raises(client, liveness, source, kind):
    for checker in (client, liveness):
        with pytest.raises(kind):
            checker.check(source)


def test_a_message_over_grpcs_usual_4_mib_is_read_up_to_our_limit(client, tight, blank):
    padded = blank + bytes(5_000_000)
    assert client.check(padded).verdict == "retry"
    with Client(tight.grpc) as limited, pytest.raises(TooLarge):
        limited.check(padded)


def test_the_wrong_port_is_unavailable_and_a_url_is_explained(server, blank):
    with Client(f"127.0.0.1:{server.http_port}") as client, pytest.raises(Unavailable):
        client.check(blank)
    with pytest.raises(BadRequest, match="gRPC address"):
        Client(server.url)
