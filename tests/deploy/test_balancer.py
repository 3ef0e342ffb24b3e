import json
import random
import signal
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import psutil
import pytest
import trustme
from tests.deploy.cluster import HOSTS, Cluster
from tests.samples import photo
from tests.servers import eventually
from tests.service.serving.calls import (
    KEY,
    comparable,
    timed,
    ws_frame,
    ws_open,
    ws_stream,
)
from websockets.exceptions import WebSocketException

from livegate import Client, LivegateError
from livegate.media import MediaLimits, open_media

AUTHORIZED = {"authorization": f"Bearer {KEY}"}
INTERFACES = ("http", "grpc_check", "websocket", "grpc_stream")


@pytest.fixture(scope="module")
def cluster():
    with ExitStack() as stack:
        yield Cluster(stack)


@pytest.fixture
def front(cluster, tmp_path):
    with cluster.balancer(tmp_path) as front:
        yield front


class Caller:
    """One kept connection for each protocol. Each call gives its verdict, or raises."""

    def __init__(self, stack, front, frames):
        self._front, self._recording, self._picture = front, frames, frames[0][1]
        self._http = stack.enter_context(httpx.Client(base_url=front.url, timeout=60))
        self._grpc = stack.enter_context(Client(front.grpc, api_key=KEY, timeout=120))

    def _frames(self, until):
        """The recording, and then late frames, which only keep the stream open."""
        yield from self._recording
        while not until():
            yield 0, self._picture
            time.sleep(0.2)

    def http(self):
        response = self._http.post("/v1/liveness", content=self._picture, headers=AUTHORIZED)
        return response.raise_for_status().json()["verdict"]

    def grpc_check(self):
        return self._grpc.check(self._picture).verdict

    def websocket(self, until=lambda: True):
        with ws_open(self._front, additional_headers=AUTHORIZED) as websocket:
            websocket.send(json.dumps({"config": {"recorded": True}}))
            for frame in self._frames(until):
                websocket.send(ws_frame(*frame))
            websocket.send(json.dumps({"end": True}))
            while "update" in (event := json.loads(websocket.recv(timeout=60))):
                pass
            return event["result"]["verdict"]

    def grpc_stream(self, until=lambda: True):
        return list(self._grpc.stream(self._frames(until), recorded=True))[-1].verdict


def outcome(call, *arguments):
    try:
        return call(*arguments)
    except (httpx.HTTPError, LivegateError, WebSocketException) as error:
        return error


@contextmanager
def load(front, picture):
    """Calls of every kind until the block ends. It gives their start times and outcomes."""
    stop, calls = threading.Event(), []

    def repeat(call):
        for _ in range(2000):
            calls.append((time.monotonic(), outcome(call)))
            if stop.wait(random.uniform(0, 0.2)):  # in step, each loop would keep to one replica
                return

    with ExitStack() as stack, ThreadPoolExecutor(len(INTERFACES)) as threads:
        caller = Caller(stack, front, timed(picture, 1))
        loops = [threads.submit(repeat, getattr(caller, name)) for name in INTERFACES]
        try:
            yield calls
        finally:
            stop.set()
        for loop in loops:
            loop.result()


@contextmanager
def held_streams(cluster, front, frames):
    """Streams of both kinds on every replica, open until the block ends. It gives futures."""
    end = threading.Event()
    with ExitStack() as stack, ThreadPoolExecutor(4) as threads:
        caller, streams = Caller(stack, front, frames), []
        try:
            for call in (caller.websocket, caller.grpc_stream) * 2:
                streams.append(threads.submit(outcome, call, end.is_set))
            eventually(lambda: all(it.metric("sessions") >= 2 for it in cluster.replicas.values()))
            yield streams
        finally:
            end.set()


def wait_until_served_by(*replicas):
    """Until each has answered a new call on every interface."""
    seen = [len(replica.logged("call", code="ok")) for replica in replicas]

    def served(replica, before):
        return {call["interface"] for call in replica.logged("call", code="ok")[before:]}

    eventually(lambda: all(it == set(INTERFACES) for it in map(served, replicas, seen)))


def test_both_replicas_get_every_kind_of_call_from_one_client(cluster, front, blank):
    with load(front, blank) as calls:
        wait_until_served_by(*cluster.replicas.values())
    assert {verdict for _, verdict in calls} == {"retry"}


def test_a_large_upload_passes_and_reaches_neither_disk_nor_log(front, liveness, astronaut_jpeg):
    padded = astronaut_jpeg + bytes(20_000_000)
    expected = comparable(liveness.check(astronaut_jpeg))
    headers = AUTHORIZED | {"origin": front.url}  # accepted only if the Host header is kept
    url = f"{front.url}/v1/liveness?security=standard"
    assert (
        comparable(httpx.post(url, content=padded, headers=headers, timeout=60).json()) == expected
    )
    with Client(front.grpc, api_key=KEY) as client:
        assert comparable(client.check(padded)) == expected
    eventually(lambda: "LivenessService/Check" in front.log.read_text())

    haproxy = psutil.Process(front.process.pid)
    assert haproxy.io_counters().write_bytes < 1_000_000
    assert list(front.log.parent.iterdir()) == [front.log]
    assert not any(secret in front.log.read_text() for secret in (KEY, "JFIF", "security="))


def test_a_key_is_needed_and_metrics_stay_inside(front, blank):
    assert httpx.post(f"{front.url}/v1/liveness", content=blank).status_code == 401
    assert httpx.get(f"{front.url}/metrics", headers=AUTHORIZED).status_code == 404


def test_tls_carries_every_protocol(cluster, blank, tmp_path):
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "pem")
    with (
        cluster.balancer(tmp_path, TLS_PEM=str(tmp_path / "pem")) as front,
        Client(front.grpc, api_key=KEY, tls=tmp_path / "ca.pem") as client,
    ):
        assert httpx.get(f"{front.url}/readyz", verify=trust).status_code == 200
        assert client.check(blank).verdict == "retry"
        events = ws_stream(front, timed(blank, 1), ssl=trust, additional_headers=AUTHORIZED)
        assert events[-1]["result"]["verdict"] == "retry"


def test_a_rolling_restart_fails_no_request_and_cuts_no_stream(cluster, front, blank):
    for host in HOSTS:
        old = cluster.replicas[host]
        with ExitStack() as stack:
            with held_streams(cluster, front, timed(blank, 1)) as streams:
                calls = stack.enter_context(load(front, blank))
                old.process.send_signal(signal.SIGTERM)
                # The streams outlast the delay, after which the replica takes no new ones.
                eventually(lambda old=old: "error" in ws_stream(old, [], {"credential": KEY})[-1])
            assert [stream.result() for stream in streams] == ["retry"] * 4
            assert old.process.wait(60) == 0
            cluster.start(host)
            wait_until_served_by(cluster.replicas[host])
        assert {verdict for _, verdict in calls} == {"retry"}


def test_sigkill_fails_only_the_calls_in_flight_and_none_as_live(cluster, front, blank, live_clip):
    frames = open_media(live_clip, MediaLimits()).frames()
    live = [(time_ms, photo(frame.rgb(), "BMP")) for time_ms, frame in frames]
    victim, survivor = cluster.replicas.values()
    with ExitStack() as stack:
        with held_streams(cluster, front, live) as streams:
            calls = stack.enter_context(load(front, blank))
            wait_until_served_by(victim)
            victim.process.kill()
            victim.process.wait()
            killed_at = time.monotonic()
            eventually(lambda: front.log.read_text().count("is DOWN") >= 2)
        wait_until_served_by(survivor)
    # The victim's two streams were as live as the survivor's two.
    ends = [stream.result() for stream in streams]
    assert (ends.count("live"), sum(isinstance(end, Exception) for end in ends)) == (2, 2)
    assert {verdict for started, verdict in calls if started > killed_at} == {"retry"}
    failed = [verdict for _, verdict in calls if verdict != "retry"]
    assert len(failed) <= len(INTERFACES)
    assert all(isinstance(error, Exception) for error in failed)
    cluster.start(HOSTS[0])
