import ssl

import httpx
import pytest
import trustme
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.servers import running_server
from tests.service.serving.calls import (
    KEY,
    ORIGIN,
    OTHER_KEY,
    problem,
    raw_post,
    raw_response,
    ws_stream,
)

from livegate import Client, RateLimited, Unauthorized, Unavailable
from livegate.serving.access import RateLimit


def bearer(credential):
    return {"authorization": f"Bearer {credential}"}


@pytest.mark.parametrize("key", ["", KEY[:-1], KEY + "0", KEY.upper(), "a.b.c"])
def test_a_wrong_key_is_refused_everywhere(guarded, blank, key):
    headers = {"authorization": f"Bearer {key}".strip()}
    for method, path in (
        ("POST", "/v1/liveness"),
        ("POST", "/v1/tokens"),
        ("GET", "/v1/model"),
        ("GET", "/metrics"),
    ):
        response = guarded.http.request(method, path, headers=headers)
        assert problem(response) == (401, "unauthorized")
        assert response.headers["www-authenticate"] == "Bearer"
    for events in (
        ws_stream(guarded, [(0, blank)], {"credential": key}),
        ws_stream(guarded, [(0, blank)], additional_headers=headers),
    ):
        assert [event["error"]["code"] for event in events] == ["unauthorized"]
    with Client(guarded.grpc, api_key=key) as client:
        for call in (
            lambda: client.check(blank),
            lambda: list(client.stream([])),
            client.create_token,
        ):
            with pytest.raises(Unauthorized):
                call()


@pytest.mark.parametrize("key", [KEY, OTHER_KEY])
def test_each_key_is_accepted_everywhere(guarded, blank, key):
    for headers in (bearer(key), {"authorization": "", "x-api-key": key}):
        assert guarded.http.post("/v1/liveness", content=blank, headers=headers).status_code == 200
        assert "result" in ws_stream(guarded, [], additional_headers=headers)[0]
    assert "result" in ws_stream(guarded, [], {"credential": key})[0]
    with Client(guarded.grpc, api_key=key) as client:
        assert client.check(blank).verdict == next(client.stream([])).verdict == "retry"


def test_a_stranger_is_refused_before_the_upload_and_probes_stay_open(guarded):
    with raw_post(guarded, "Content-Length: 1000") as unsent:
        assert raw_response(unsent)[0] == 401
    for path in ("/healthz", "/readyz", "/"):
        assert guarded.http.get(path, headers={"authorization": ""}).status_code == 200


@pytest.mark.parametrize("origin", [ORIGIN, "null", "http://127.0.0.1:1"])
def test_by_default_no_other_origin_may_call(server, blank, origin):
    response = server.http.post("/v1/liveness", content=blank, headers={"origin": origin})
    assert problem(response) == (401, "unauthorized")
    assert "access-control-allow-origin" not in response.headers
    assert ws_stream(server, [], origin=origin)[0]["error"]["code"] == "unauthorized"


def test_the_servers_own_origin_and_a_listed_one_may_call(server, guarded, blank):
    assert "result" in ws_stream(server, [], origin=server.url)[0]
    assert "result" in ws_stream(guarded, [], {"credential": KEY}, origin=ORIGIN)[0]
    assert "error" in ws_stream(guarded, [], {"credential": KEY}, origin=ORIGIN + ".example")[0]
    asking = {
        "access-control-request-method": "POST",
        "access-control-request-headers": "authorization",
    }
    for response in (
        guarded.http.options("/v1/liveness", headers={"origin": ORIGIN, **asking}),
        guarded.http.post("/v1/liveness", content=blank, headers={"origin": ORIGIN}),
    ):
        assert response.status_code == 200
        assert response.headers["access-control-allow-origin"] == ORIGIN


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.lists(st.integers(0, 8), min_size=1, max_size=40))
def test_no_stretch_of_time_admits_more_than_the_rate_and_the_burst(gaps):
    now, admitted = 0, []
    limit = RateLimit(per_second=0.25, burst=3, clock=lambda: now)
    for gap in gaps:
        now += gap
        try:
            limit.charge(key=1)
            admitted.append(now)
        except RateLimited:
            assert now - admitted[-1] < 4
    for first, start in enumerate(admitted):
        for count, end in enumerate(admitted[first:], 1):
            assert count <= 3 + (end - start) * 0.25


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    """TLS, and three calls for each key."""
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    issued.private_key_pem.write_to_path(folder / "key.pem")
    with running_server(
        tls_cert=folder / "cert.pem",
        tls_key=folder / "key.pem",
        api_keys=f"{KEY},{OTHER_KEY}",
        rate_per_second=0.001,
        rate_burst=3,
    ) as server:
        yield server, folder / "ca.pem"


def test_every_interface_speaks_tls_and_counts_against_one_rate_per_key(secure, blank):
    server, authority = secure
    trust = ssl.create_default_context(cafile=authority)
    with (
        httpx.Client(base_url=server.url, verify=trust, trust_env=False) as http,
        Client(server.grpc, api_key=KEY, tls=authority) as client,
    ):

        def post(key):
            return http.post("/v1/liveness", content=blank, headers=bearer(key))

        assert post(KEY).status_code == 200
        assert client.check(blank).verdict == "retry"
        assert "result" in ws_stream(server, [], {"credential": KEY}, ssl=trust)[0]

        assert problem(response := post(KEY)) == (429, "rate_limited")
        assert "retry-after" in response.headers
        with pytest.raises(RateLimited):
            client.check(blank)
        [event] = ws_stream(server, [], {"credential": KEY}, ssl=trust)
        assert event["error"]["code"] == "rate_limited"
        assert post(OTHER_KEY).status_code == 200


def test_with_tls_nothing_is_served_in_the_clear(secure, blank):
    server, _ = secure
    with pytest.raises(httpx.TransportError):
        server.http.get(f"http://127.0.0.1:{server.http_port}/healthz")
    with Client(server.grpc, api_key=OTHER_KEY) as client, pytest.raises(Unavailable):
        client.check(blank)
