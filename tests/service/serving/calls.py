"""Calls as other people's clients make them, with none of livegate's own client code."""

import json
import socket
import struct
from contextlib import contextmanager, suppress
from http.client import HTTPResponse

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

KEY, OTHER_KEY = "first-key-0123456789", "second-key/0123456789=="
SECRET = "a secret of at least thirty-two characters"
ORIGIN = "https://app.example.com"


def comparable(result):
    """A result as JSON, without what differs from call to call."""
    fields = result if isinstance(result, dict) else result.model_dump(mode="json")
    return {name: it for name, it in fields.items() if name not in ("request_id", "elapsed_ms")}


def problem(response):
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["code"]


def timed(picture, count, fps=10):
    return [(index * 1000 / fps, picture) for index in range(count)]


def ws_frame(time_ms, picture):
    return struct.pack("<d", time_ms) + picture


def ws_open(server, **options):
    return connect(server.ws_url, proxy=None, max_queue=None, **options)


def ws_rest(websocket):
    """The events up to the server's close."""
    events = []
    with suppress(ConnectionClosed):
        while True:
            events.append(json.loads(websocket.recv(timeout=60)))
    return events


def ws_stream(server, frames, config=None, **options):
    """Send everything, then return the events."""
    with ws_open(server, **options) as websocket:
        with suppress(ConnectionClosed):
            if config is not None:
                websocket.send(json.dumps({"config": config}))
            for frame in frames:
                websocket.send(ws_frame(*frame))
            websocket.send('{"end": true}')
        return ws_rest(websocket)


def raw_socket(server):
    return socket.create_connection(("127.0.0.1", server.http_port), timeout=60)


@contextmanager
def raw_post(server, header, body=b""):
    """A POST left open; leaving the block hangs up."""
    with raw_socket(server) as connection:
        head = f"POST /v1/liveness HTTP/1.1\r\nHost: test\r\n{header}\r\n\r\n"
        connection.sendall(head.encode() + body)
        yield connection


def posting(server, body):
    return raw_post(server, f"Content-Length: {len(body)}", body)


def raw_response(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.loads(response.read())
