"""The Dockerfile's own steps, variables and commands, run without an engine."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import trustme
from benchmarks.servers import free_port
from tests.deploy.programs import DEPLOY, ROOT, output_of, running
from tests.servers import eventually, running_server
from tests.service.serving.calls import KEY

HEALTH_CHECK = DEPLOY / "image/healthcheck.py"


def instructions(name, *stages):
    """The arguments of each instruction of this name in these stages."""
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
    bodies = dict(re.findall(r"^FROM \S+ AS (\S+)\n(.*?)(?=^FROM|\Z)", text, re.M | re.S))
    return [it for stage in stages for it in re.findall(rf"^{name} (.*)", bodies[stage], re.M)]


def is_healthy(variables):
    check = subprocess.run([sys.executable, HEALTH_CHECK], env=variables, capture_output=True)
    return check.returncode == 0


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The cpu target's environment, built from what .dockerignore lets through."""
    source, venv = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("venv")
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.M):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    [step] = instructions("RUN", "build-cpu")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    quickly = {"PATH": path, "PIP_COMPILE": "0"}
    output_of(*json.loads(step)[:-1], venv, cwd=source, env=os.environ | quickly)
    shutil.rmtree(source)
    yield venv
    shutil.rmtree(venv)


@pytest.fixture
def container(image, tmp_path):
    """The image's command, and how it is run; but on loopback."""
    pairs = (pair for line in instructions("ENV", "service", "cpu") for pair in shlex.split(line))
    variables = dict(pair.split("=", 1) for pair in pairs) | {
        "PATH": str(image / "bin"),
        "HOME": str(tmp_path),
        "TMPDIR": str(tmp_path),
        "LIVEGATE_HOST": "127.0.0.1",
        "LIVEGATE_HTTP_PORT": str(free_port()),
        "LIVEGATE_GRPC_PORT": "0",
    }
    parts = instructions("ENTRYPOINT", "service") + instructions("CMD", "service")
    return [word for part in parts for word in json.loads(part)], variables


def test_the_cpu_image_holds_neither_torch_nor_cuda(image):
    installed = {it.name.split("-")[0] for it in image.glob("lib/*/site-packages/*.dist-info")}
    assert "onnxruntime" in installed
    assert not any(re.match("torch|nvidia|onnxruntime_gpu", name) for name in installed)


def test_the_image_does_not_start_without_a_key(container):
    command, variables = container
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=120)
    assert (done.returncode, "LIVEGATE_API_KEYS" in done.stderr) == (2, True)


def test_the_image_serves_writes_no_file_and_stops_cleanly(
    container, image, tmp_path, liveness, astronaut_jpeg
):
    command, variables = container
    variables["LIVEGATE_API_KEYS"] = KEY
    url = f"http://127.0.0.1:{variables['LIVEGATE_HTTP_PORT']}/v1/liveness"
    files = set(image.rglob("*"))
    assert not is_healthy(variables)
    with running(*command, env=variables, cwd=tmp_path) as process:
        eventually(lambda: is_healthy(variables), seconds=120)
        answer = httpx.post(url, content=astronaut_jpeg, headers={"x-api-key": KEY}, timeout=60)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    assert answer.json()["score"] == pytest.approx(liveness.check(astronaut_jpeg).score, abs=0.01)
    assert (set(image.rglob("*")), list(tmp_path.iterdir())) == (files, [])


def test_the_health_check_speaks_tls_and_fails_while_draining(tmp_path):
    pem = tmp_path / "server.pem"
    trustme.CA().issue_cert("livegate.example").private_key_and_cert_chain_pem.write_to_path(pem)
    with running_server(tls_cert=pem, tls_key=pem, shutdown_delay_seconds=600) as server:
        variables = {"LIVEGATE_HTTP_PORT": str(server.http_port), "LIVEGATE_TLS_CERT": str(pem)}
        assert is_healthy(variables)
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: server.logged("draining"))
        assert not is_healthy(variables)
