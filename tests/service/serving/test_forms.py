import base64
import json

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livegate import BadRequest, TooLarge
from livegate.http.forms import decode_base64, parse_body

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)
DATA = bytes(range(256)) + b"\xff"
TEXT = base64.b64encode(DATA).decode()
MULTIPART = "multipart/form-data; boundary=edge"


def parse(body, content_type=""):
    return parse_body(body, content_type, max_json_bytes=1_000_000)


def multipart(files):
    request = httpx.Request("POST", "/", files=files, headers={"content-type": MULTIPART})
    return request.read()


@quick
@given(
    data=st.binary(max_size=300),
    encode=st.sampled_from([base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes]),
    prefix=st.sampled_from(
        ["", "data:image/jpeg;base64,", "data:video/webm;codecs=vp8,opus;base64,"]
    ),
    newline=st.sampled_from(["\n", "\r\n"]),
    padded=st.booleans(),
)
def test_base64_is_read_however_it_was_written(data, encode, prefix, newline, padded):
    text = encode(data).decode().replace("\n", newline)
    assert decode_base64(prefix + (text if padded else text.replace("=", ""))) == data


@pytest.mark.parametrize("text", ["https://example.com/a.jpg", "A", "AB==CD", "ÄÖÜß", "\ud800"])
def test_what_is_not_base64_is_refused_rather_than_misread(text):
    with pytest.raises(BadRequest, match="image: expected base64"):
        parse(json.dumps({"image": text}).encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_json_is_read_as_windows_editors_save_it(encoding):
    text = f'\r\n{{\r\n\t"image": "{TEXT[:76]}\r\n{TEXT[76:]}"\r\n}}\r\n'
    assert parse(text.encode(encoding), "application/x-www-form-urlencoded").media[0].data == DATA


@quick
@given(st.lists(st.lists(st.sampled_from([b"\r\n", b"--", b"edg", b"\0", b"x"])), min_size=1))
def test_parts_that_resemble_the_boundary_arrive_whole(pieces):
    frames = [b"".join(it) for it in pieces]
    capture = parse(multipart([("frames", frame) for frame in frames]), MULTIPART)
    assert [frame.data for frame in capture.frames] == frames


def test_a_form_cut_anywhere_is_refused():
    body = multipart([("frames", b"one"), ("frames", b"two")])
    for length in range(len(body.rstrip())):
        with pytest.raises(BadRequest):
            parse(body[:length], MULTIPART)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{}", "exactly one"),
        (b'{"image": "AA", "video": "AA"}', "exactly one"),
        (b'{"image": "AA", "frames": ["AA"]}', "exactly one"),
        (b'{"image": "AA", "security": "high"}', "expected only file, image"),
        (b'["AA"]', "expected only file, image"),
        (b"// a comment\n{}", "line 1"),
        (b'{"image": 7}', "image: expected a string"),
        (b'{"frames": ["AA"], "interval_ms": NaN}', "interval_ms"),
        (b'{"frames": ["AA"], "interval_ms": 0}', "interval_ms"),
        (b'{\n"image": "AA",\n}', "line 3"),
        (b'{"image": "\xe9"}', "not UTF-8"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_bad_json_names_its_cause(body, cause):
    with pytest.raises(BadRequest, match=cause):
        parse(body, "application/json")


def test_two_files_are_refused_rather_than_one_ignored():
    with pytest.raises(BadRequest, match="repeated"):
        parse(multipart([("file", b"one"), ("file", b"two")]), MULTIPART)


def test_a_body_of_countless_values_is_refused():
    with pytest.raises(TooLarge):
        parse(json.dumps({"frames": [""] * 5000}).encode())
    with pytest.raises(TooLarge):
        parse(multipart([("frames", b"x")] * 5000), MULTIPART)


@quick
@given(st.data())
def test_a_mutated_body_is_parsed_or_refused(data):
    valid = multipart([("frames", DATA[:20]), ("interval_ms", (None, b"100"))])
    body = bytearray(data.draw(st.sampled_from([valid, b'{"frames": ["AA"], "interval_ms": 9}'])))
    kind = MULTIPART if body == valid else "application/json"
    at = data.draw(st.integers(0, len(body)))
    body[at : at + data.draw(st.integers(0, 4))] = data.draw(st.binary(max_size=4))
    try:
        capture = parse(bytes(body), kind + data.draw(st.sampled_from(["", '; a*="', ";;=é"])))
    except BadRequest as error:
        assert len(error.detail) < 200
    else:
        assert capture.media or capture.frames
