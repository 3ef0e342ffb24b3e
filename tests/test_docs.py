"""Runs the README's examples as written, and follows every link in the manual."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from tests.servers import running_server

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


@pytest.fixture(scope="module")
def run(tmp_path_factory, astronaut_jpeg):
    """Runs a command beside a `selfie.jpg`, with the default ports turned into a real server's."""
    folder = tmp_path_factory.mktemp("readme")
    (folder / "selfie.jpg").write_bytes(astronaut_jpeg)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with running_server() as server:

        def output(*command, code):
            code = code.replace("http://127.0.0.1:8000", server.url)
            code = code.replace("127.0.0.1:50051", server.grpc).replace(".venv/bin/", "")
            environment = os.environ | {"PATH": path}
            return subprocess.check_output([*command, code], cwd=folder, env=environment, text=True)

        yield output


def test_the_curl_example_gives_the_answer_that_is_shown(run):
    [command] = [line for block in blocks("sh") for line in block.splitlines() if "curl" in line]
    answer, [shown] = json.loads(run("sh", "-c", code=command)), map(json.loads, blocks("json"))
    assert answer.keys() == shown.keys()
    assert answer["score"] == pytest.approx(shown["score"], abs=0.02)
    for field in "verdict", "reasons", "face_count", "media", "model":
        assert answer[field] == shown[field]


def test_the_command_line_example_prints_what_is_shown(run):
    [(command, shown)] = (block.splitlines() for block in blocks("console"))
    printed = run("sh", "-c", code=command.removeprefix("$ "))
    assert printed.split("score")[0] == shown.split("score")[0] == "selfie.jpg: live ("


def test_the_python_example_prints_what_its_comments_say(run):
    [code] = blocks("python")
    assert run(sys.executable, "-c", code=code).split() == re.findall(r"# (\w+)$", code, re.M)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
