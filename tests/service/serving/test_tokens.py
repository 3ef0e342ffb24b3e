import base64
import hashlib
import time

import jwt
import pytest
from tests.servers import eventually
from tests.service.serving.calls import KEY, SECRET, problem, timed, ws_open, ws_rest, ws_stream

from livegate import Client, SignedResult, Unauthorized, verify_result
from livegate.serving.tokens import TokenRequest, Tokens

NONCE = "attempt-0123456789"
SIGNING_KEY = jwt.Key.from_secret(SECRET, "HS256")


def issue(server, **request):
    return server.http.post("/v1/tokens", json=request).json()["token"]


def with_token(token):
    return {"authorization": f"Bearer {token}"}


@pytest.fixture(scope="module")
def relayed(guarded, photo):
    """What a browser gets, though it asks for more and for a lower level."""
    token = issue(guarded, nonce=NONCE, security="high")
    config = {"credential": token, "explain": True, "security": "low"}
    return ws_stream(guarded, timed(photo, 1), config)[-1]["result"]


def test_the_holder_sees_the_verdict_and_nothing_to_tune_against(relayed):
    assert set(relayed) == {"request_id", "verdict", "reasons", "best_frame", "signature"}
    claims = jwt.decode(relayed["signature"], SIGNING_KEY, audience="livegate:result")
    assert time.time() < claims.pop("exp") <= time.time() + 120
    assert claims == {
        "aud": "livegate:result",
        "nonce": NONCE,
        "verdict": relayed["verdict"],
        "security": "high",
        "kind": "stream",
        "best_frame_sha256": hashlib.sha256(base64.b64decode(relayed["best_frame"])).hexdigest(),
    }


def test_the_backend_accepts_only_the_untouched_result(guarded, relayed, photo):
    signature, frame = relayed["signature"], base64.b64decode(relayed["best_frame"])
    honest = {"signature": signature, "secret": SECRET, "nonce": NONCE, "best_frame": frame}
    assert verify_result(**honest).verdict == relayed["verdict"] != "live"

    claims = jwt.decode(signature, options={"verify_signature": False})
    unsigned = jwt.encode(claims | {"verdict": "live"}, None, "none")
    header, _, mac = signature.split(".")
    for change in (
        {"nonce": "another-0123456789"},
        {"best_frame": photo},
        {"best_frame": b""},
        {"secret": SECRET + "!"},
        {"signature": unsigned},
        {"signature": f"{header}.{unsigned.split('.')[1]}.{mac}"},
        {"signature": jwt.encode(claims | {"exp": 1}, SIGNING_KEY)},
        {"signature": issue(guarded, nonce=NONCE)},
        {"signature": "\ud800"},
    ):
        with pytest.raises(Unauthorized):
            verify_result(**honest | change)


def test_a_result_is_no_token_and_a_token_fails_under_the_plain_secret(guarded, relayed):
    [event] = ws_stream(guarded, [], {"credential": relayed["signature"]})
    assert event["error"]["code"] == "unauthorized"
    with pytest.raises(jwt.InvalidSignatureError):
        jwt.decode(issue(guarded), SIGNING_KEY, options={"verify_aud": False})


def test_a_token_opens_one_session_whatever_the_interface(guarded, blank):
    with Client(guarded.grpc, api_key=KEY) as backend, Client(guarded.grpc) as device:
        token = backend.create_token()
        *_, result = device.stream(timed(blank, 1), token=token.token)
        assert isinstance(result, SignedResult)
        claims = verify_result(result.signature, secret=SECRET, nonce=token.nonce)
        assert (claims.verdict, claims.best_frame_sha256) == ("retry", None)
        with pytest.raises(Unauthorized, match="used"):
            list(device.stream([], token=token.token))
    assert "used" in ws_stream(guarded, [], {"credential": token.token})[0]["error"]["detail"]


def test_a_token_cannot_hold_two_sessions_open(guarded):
    headers = with_token(issue(guarded))
    with ws_open(guarded, additional_headers=headers):
        eventually(lambda: guarded.metric("sessions") == 1)
        with ws_open(guarded, additional_headers=headers) as second:
            assert "used" in ws_rest(second)[0]["error"]["detail"]


def test_a_token_allows_nothing_but_a_live_stream(guarded, blank):
    token = issue(guarded)
    for method, path in (
        ("POST", "/v1/liveness"),
        ("POST", "/v1/tokens"),
        ("GET", "/v1/model"),
        ("GET", "/metrics"),
    ):
        response = guarded.http.request(method, path, headers=with_token(token))
        assert problem(response) == (401, "unauthorized")
    [refused] = ws_stream(guarded, [], {"credential": token, "recorded": True})
    assert "recorded" in refused["error"]["detail"]


def test_not_even_a_token_lowers_the_operators_level(guarded):
    [final] = ws_stream(guarded, [], {"credential": issue(guarded, security="low")})
    claims = jwt.decode(final["result"]["signature"], options={"verify_signature": False})
    assert claims["security"] == "standard"


def test_an_upload_token_allows_one_post_with_a_signed_result(guarded, photo):
    headers = with_token(issue(guarded, nonce=NONCE, upload=True))
    result = guarded.http.post("/v1/liveness?explain=true", content=photo, headers=headers).json()
    assert "score" not in result and "maps" not in result
    assert verify_result(result["signature"], secret=SECRET, nonce=NONCE).kind == "image"
    assert guarded.http.post("/v1/liveness", content=photo, headers=headers).status_code == 401


def test_another_replica_needs_only_the_secret(guarded):
    valid, expired, foreign = (
        Tokens(secret, seconds, seconds).issue(TokenRequest(), key=1).token
        for secret, seconds in ((SECRET, 60), (SECRET, -1), (SECRET + "!", 60))
    )
    assert "result" in ws_stream(guarded, [], {"credential": valid})[0]
    assert "expired" in ws_stream(guarded, [], {"credential": expired})[0]["error"]["detail"]
    assert "not valid" in ws_stream(guarded, [], {"credential": foreign})[0]["error"]["detail"]


def test_a_token_is_not_accepted_again_once_its_first_use_is_forgotten(monkeypatch):
    tokens = Tokens(SECRET, 60, 60)
    grant = tokens.read(tokens.issue(TokenRequest(), key=1).token)
    tokens.spend(grant)
    monkeypatch.setattr(time, "time", lambda: grant.exp + 1)
    with pytest.raises(Unauthorized):
        tokens.spend(grant)


def test_a_bad_request_for_a_token_names_its_cause(server, guarded):
    assert "LIVEGATE_TOKEN_SECRET" in server.http.post("/v1/tokens").json()["detail"]
    assert guarded.http.post("/v1/tokens", json={"nonce": "1"}).json()["detail"].startswith("nonce")
    assert problem(guarded.http.post("/v1/tokens?security=high")) == (400, "bad_request")
