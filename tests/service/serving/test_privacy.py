import asyncio
import base64
import json
import logging
import sys
from pathlib import Path

import pytest
from tests.servers import eventually
from tests.service.serving.calls import KEY, SECRET, timed, ws_stream

from livegate import Client, LivegateError
from livegate.serving.call import Call
from livegate.serving.logs import JsonFormatter
from livegate.serving.metrics import Metrics

MARK = b"PRIVATE-MARK"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_upload_or_secret_reaches_a_file_or_the_log(guarded, photo):
    def bytes_written():
        """By write calls of any kind, to files, pipes and sockets alike."""
        counters = Path(f"/proc/{guarded.process.pid}/io").read_text().split()
        return int(counters[counters.index("wchar:") + 1])

    large = photo + MARK * 300_000  # well above the size at which web frameworks spool
    token = guarded.http.post("/v1/tokens").json()["token"]
    before = bytes_written()
    for upload, status in ((large, 200), (MARK * 300_000, 415)):
        for body in (
            {"content": upload},
            {"files": {"file": (MARK.decode(), upload)}},
            {"json": {"image": base64.b64encode(upload).decode()}},
        ):
            assert guarded.http.post("/v1/liveness", **body).status_code == status
    broken = {"content-type": "multipart/form-data; boundary=x"}
    assert guarded.http.post("/v1/liveness", content=MARK, headers=broken).status_code == 400
    with Client(guarded.grpc, api_key=KEY) as client:
        client.check(large)
    last = ws_stream(guarded, timed(large, 1), {"credential": token})[-1]["result"]
    eventually(lambda: guarded.logged("call", request_id=last["request_id"]))

    assert bytes_written() - before < len(large) / 10
    log = "".join(guarded.lines)
    for secret in (MARK.decode(), base64.b64encode(MARK).decode(), KEY, SECRET, token, "/9j/"):
        assert secret not in log
    assert all(json.loads(line)["level"] == "info" for line in guarded.lines)


def test_a_bug_is_logged_without_its_text_and_answered_as_internal(caplog):
    async def buggy():
        with Call("http", {"x-request-id": "r1"}, Metrics()):
            raise ValueError(MARK)

    with pytest.raises(LivegateError) as raised:
        asyncio.run(buggy())
    assert (raised.value.code, raised.value.detail) == (
        "internal",
        "internal error: see r1 in the log",
    )
    [record] = [record for record in caplog.records if record.levelno == logging.ERROR]
    line = JsonFormatter().format(record)
    assert MARK.decode() not in line
    assert json.loads(line)["exception"] == "ValueError"
