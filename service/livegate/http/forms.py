"""A body in any of its three forms (multipart, JSON, raw) becomes one Capture."""

import binascii
import json
import re
from typing import Annotated

import pybase64
from pydantic import Field, PlainValidator, WithJsonSchema
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from livegate.errors import BadRequest, TooLarge
from livegate.serving.inputs import Capture, Input, Payload

# Far above any burst; it bounds the objects that a body of tiny values could create.
_MAX_VALUES = 4096
_DATA_URI = re.compile(rb"\s*data:.*?;base64,", re.IGNORECASE)
_WHITESPACE = b" \t\r\n"


def decode_base64(text: str) -> bytes:
    """Standard or URL-safe, padded or not, in lines or not, bare or as a data URI."""
    data = text.encode(errors="replace")
    if header := _DATA_URI.match(data[:300]):
        data = data[header.end() :]
    data = data.replace(b"-", b"+").replace(b"_", b"/").rstrip(b"=" + _WHITESPACE)
    try:
        return pybase64.b64decode(data, padded=False, ignorechars=_WHITESPACE)
    except binascii.Error:
        raise ValueError("expected base64 or a data URI; a URL is never fetched") from None


def _payload(value: object) -> Payload:
    if isinstance(value, str):
        return Payload(decode_base64(value))
    if isinstance(value, memoryview):
        return Payload(value)
    raise ValueError("expected a string of base64")


Content = Annotated[
    Payload, PlainValidator(_payload), WithJsonSchema({"type": "string", "format": "binary"})
]


class Form(Input):
    """One of `file`, `image` and `video`, or a burst of `frames`. In JSON they are base64."""

    file: Content | None = None
    image: Content | None = None
    video: Content | None = None
    frames: list[Content] | None = None
    interval_ms: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None


def parse_body(body: bytes, content_type: str, max_json_bytes: int) -> Capture:
    kind, parameters = parse_options_header(content_type)
    # Clients mislabel bodies (curl calls everything a form), so the content has to agree.
    if kind.lower() == b"multipart/form-data" and (b"boundary" in parameters or body[:2] == b"--"):
        form = Form.parse(_multipart(body, parameters.get(b"boundary")))
    elif _is_json(body, declared=kind.lower().endswith(b"json")):
        if len(body) > max_json_bytes:
            raise TooLarge(f"JSON may have at most {max_json_bytes} bytes")
        form = Form.parse(parse_json(body))
    else:
        return Capture([Payload(body)], [])
    media = [payload for payload in (form.file, form.image, form.video) if payload]
    return Capture(media, form.frames or [], form.interval_ms)


def _is_json(body: bytes, declared: bool) -> bool:
    head = "".join(body[:64].decode(json.detect_encoding(body), "replace").split())
    is_text = bool(head) and head.isascii() and head.isprintable()
    return head.startswith("{") or (declared and is_text)


def parse_json(body: bytes) -> object:
    if body.count(b",") > _MAX_VALUES:
        raise TooLarge(f"JSON may have at most {_MAX_VALUES} values")
    try:
        # Not strict, since `base64` wraps its lines and shell scripts paste them in as they are.
        return json.loads(body, strict=False)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise BadRequest(f"malformed JSON at {where}: {error.msg}") from None
    except (ValueError, RecursionError):
        raise BadRequest("malformed JSON: not UTF-8 or UTF-16, or nested too deeply") from None


def _multipart(body: bytes, boundary: bytes | None) -> dict[str, object]:
    fields: dict[str, object] = {}
    frames: list[memoryview] = []
    for name, data in _Parts(body, boundary).parts:
        if name == "frames":
            frames.append(data)
        elif name in fields:
            raise BadRequest("only the field `frames` may be repeated")
        else:
            fields[name] = bytes(data[:64]) if name == "interval_ms" else data
    return {**fields, "frames": frames}


class _Parts:
    """Starlette's own form parser would spool large parts to disk; these are views of the body."""

    def __init__(self, body: bytes, boundary: bytes | None) -> None:
        if not boundary:
            raise BadRequest("the multipart Content-Type has no boundary: let your client set it")
        self.parts: list[tuple[str, memoryview]] = []
        self._header, self._value, self._data = bytearray(), bytearray(), list[memoryview]()
        self._name, self._complete = "", False
        try:
            MultipartParser(
                boundary,
                {
                    "on_header_field": lambda data, a, b: self._header.extend(data[a:b]),
                    "on_header_value": lambda data, a, b: self._value.extend(data[a:b]),
                    "on_part_data": lambda data, a, b: self._data.append(memoryview(data)[a:b]),
                    "on_header_end": self._end_header,
                    "on_part_end": self._end_part,
                    "on_end": self._end,
                },
            ).write(body)
        except FormParserError:
            self._complete = False
        if not self._complete:
            raise BadRequest("the multipart body is malformed or truncated")

    def _end_header(self) -> None:
        if self._header.lower() == b"content-disposition":
            _, parameters = parse_options_header(bytes(self._value))
            self._name = parameters.get(b"name", b"").decode("latin-1")
        self._header.clear()
        self._value.clear()

    def _end_part(self) -> None:
        if len(self.parts) == _MAX_VALUES:
            raise TooLarge(f"a form may have at most {_MAX_VALUES} parts")
        whole = self._data[0] if len(self._data) == 1 else memoryview(b"".join(self._data))
        self.parts.append((self._name, whole))
        self._name = ""
        self._data.clear()

    def _end(self) -> None:
        self._complete = True
