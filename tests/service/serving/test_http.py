import re

import pytest
from tests.servers import eventually
from tests.service.serving.calls import problem


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"content": b""}, (422, "undecodable")),
        ({"files": {"file": b""}}, (422, "undecodable")),
        ({"content": b"\xff\xd8\xff\xe0 private"}, (422, "undecodable")),
        ({"content": b"private \x00\xfe"}, (415, "unsupported_media")),
        ({"json": {"image": "https://private.example/a.jpg"}}, (400, "bad_request")),
        ({"json": {"private": "AA"}}, (400, "bad_request")),
        ({"files": {"private": b"private"}}, (400, "bad_request")),
        ({"params": {"security": "private"}}, (400, "bad_request")),
        ({"params": {"private": "high"}}, (400, "bad_request")),
        ({"params": "security=high&security=low"}, (400, "bad_request")),
    ],
)
def test_bad_input_gets_its_code_and_is_not_echoed(server, body, expected):
    response = server.http.post("/v1/liveness", **body)
    assert problem(response) == expected
    assert "private" not in response.text


def test_a_path_on_the_server_is_never_opened(server, photo, tmp_path):
    (path := tmp_path / "face.jpg").write_bytes(photo)
    response = server.http.post("/v1/liveness", files={"file": (None, str(path))})
    assert problem(response) == (415, "unsupported_media")


def test_an_offer_of_http_2_is_ignored_as_java_expects(server, blank):
    offer = {"connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "http2-settings": "AAEA"}
    assert server.http.post("/v1/liveness", content=blank, headers=offer).status_code == 200


def test_unknown_routes_and_methods_are_problems_too(server):
    assert problem(server.http.get("/nothing")) == (404, "bad_request")
    assert problem(response := server.http.get("/v1/liveness")) == (405, "bad_request")
    assert response.headers["allow"] == "POST"


def test_a_caller_can_raise_the_level_but_not_lower_it(server, blank):
    for asked, applied in (("low", "standard"), ("high", "high")):
        response = server.http.post("/v1/liveness", content=blank, params={"security": asked})
        assert response.json()["security"] == applied


def test_a_plain_request_id_is_kept_and_any_other_replaced(server, blank):
    def post(request_id):
        response = server.http.post(
            "/v1/liveness", content=blank, headers={"x-request-id": request_id}
        )
        assert response.headers["x-request-id"] == response.json()["request_id"]
        return response.json()["request_id"]

    assert re.fullmatch("[0-9a-f]{32}", post('"><script>'))
    assert post("order-17") == "order-17"
    [line] = eventually(lambda: server.logged("call", request_id="order-17"))
    assert (line["code"], line["verdict"], line["reasons"]) == ("ok", "retry", ["no_face"])


def test_the_model_route_describes_the_bundle(server, liveness):
    expected = liveness.bundle.spec.model_dump(mode="json")
    extra = {"device": "cpu", "security": "standard", "require_motion": False}
    assert server.http.get("/v1/model").json() == expected | extra


@pytest.mark.parametrize("page", ["/", "/docs"])
def test_pages_load_only_from_this_server(server, page):
    response = server.http.get(page)
    assert response.headers["content-security-policy"].startswith("default-src 'self';")
    links = re.findall(r'(?:src|href)="([^"#]+)"', response.text)
    assert any(link.endswith(".js") for link in links)
    for link in (link for link in links if not link.startswith("data:")):
        assert "//" not in link
        assert server.http.get(link).status_code == 200


def test_the_reference_lists_the_forms_and_resolves(server):
    response = server.http.get("/openapi.json")
    document = response.json()
    assert len(document["paths"]["/v1/liveness"]["post"]["requestBody"]["content"]) == 3
    assert "bearer" in document["components"]["securitySchemes"]
    for reference in re.findall(r'"\$ref":"([^"]+)"', response.text):
        assert reference.removeprefix("#/components/schemas/") in document["components"]["schemas"]


def test_metrics_count_what_was_served(server, photo, blank):
    def read():
        return [
            server.metric("requests_total", interface="http", code="ok"),
            server.metric("requests_total", interface="http", code="unsupported_media"),
            server.metric("verdicts_total", kind="image"),
            server.metric("reasons_total", reason="no_face"),
            server.metric("score_count"),
            server.metric("stage_seconds_count", stage="queue"),
        ]

    before = read()
    for body in (photo, blank, b"text"):
        server.http.post("/v1/liveness", content=body)
    assert [now - then for now, then in zip(read(), before, strict=True)] == [2, 1, 2, 1, 1, 3]
    assert server.metric("ready") == 1
