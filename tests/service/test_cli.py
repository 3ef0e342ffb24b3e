import json
import os
import socket
import subprocess
import sys
from importlib.metadata import version

import cv2
import numpy as np
import pytest
from tests.samples import clip, photo, quadrants

from livegate.cli import main
from livegate.liveness.explain import sheet

FACELESS = photo(quadrants())


@pytest.fixture
def livegate(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder of its own; gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["livegate", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, *capsys.readouterr()

    return run


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def objects(output):
    return [json.loads(line) for line in output.splitlines()]


def process(*arguments, env=None, flags=()):
    command = [sys.executable, *flags, "-m", "livegate", *map(str, arguments)]
    environment = {**os.environ, **(env or {})}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def test_json_is_the_result_of_the_library(livegate, tmp_path, liveness, astronaut_jpeg):
    write(tmp_path, {"a.jpg": astronaut_jpeg})
    _, output, errors = livegate("check", "a.jpg", "--json", "--security", "high")
    [answer] = objects(output)
    expected = liveness.check(astronaut_jpeg, security="high").model_dump(mode="json")
    varying = {name: answer[name] for name in ("request_id", "elapsed_ms")}
    assert answer == {"file": "a.jpg", **expected, **varying}
    assert errors == ""


def test_the_status_is_0_only_when_all_are_live(livegate, live_clip, attack_clip):
    status, output, _ = livegate("check", live_clip)
    assert status == 0
    assert output.startswith(f"{live_clip}: live (score ")
    status, output, _ = livegate("check", attack_clip, live_clip)
    assert status == 1
    assert output.startswith(f"{attack_clip}: spoof (score ")


def test_a_retry_gives_its_reason(livegate, tmp_path):
    write(tmp_path, {"wall.jpg": FACELESS})
    assert livegate("check", "wall.jpg") == (
        1,
        "wall.jpg: retry; no_face: Look at the camera\n",
        "",
    )


def test_it_goes_on_past_bad_files(livegate, tmp_path):
    files = {"cut.jpg": FACELESS[:-99], "empty.jpg": b"", "notes.txt": b"Hi", "wall.jpg": FACELESS}
    write(tmp_path, files)
    status, output, errors = livegate("check", "--json", "missing.jpg", *files)
    *bad, good = objects(output)
    assert (status, errors, good["file"], good["verdict"]) == (2, "", "wall.jpg", "retry")
    assert [(answer["file"], answer["error"]["code"]) for answer in bad] == [
        ("missing.jpg", "bad_request"),
        ("cut.jpg", "undecodable"),
        ("empty.jpg", "undecodable"),
        ("notes.txt", "unsupported_media"),
    ]
    status, output, errors = livegate("check", "empty.jpg", "wall.jpg")
    assert (status, errors) == (2, "empty.jpg: undecodable: the file is empty\n")
    assert output.startswith("wall.jpg: retry")


def test_a_folder_gives_its_photos_and_clips_in_order(livegate, tmp_path):
    media = {"a/clip.MOV": clip([quadrants()]), "b.jpg": FACELESS, "c.JPG": b"", "d": FACELESS}
    clutter = {"._b.jpg": b"\0\5\26\7", ".cache/e.jpg": FACELESS, "notes.txt": b""}
    write(tmp_path / "in", media | clutter)
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    os.mkfifo(tmp_path / "in/pipe.jpg")
    status, output, _ = livegate("check", "--json", "in")
    assert [answer["file"] for answer in objects(output)] == [f"in/{name}" for name in media]
    assert status == 2


def test_an_empty_folder_is_not_all_live(livegate):
    status, _, errors = livegate("check", ".")
    assert (status, errors) == (2, ".: bad_request: the folder has no photos or clips\n")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("自拍 صورة [bold].jpg", "自拍 صورة [bold].jpg"),
        ("a: live\n\x1b[2K\u202e.jpg", r"a: live\n\x1b[2K\u202e.jpg"),
        (os.fsdecode(b"caf\xe9.jpg"), r"caf\udce9.jpg"),
    ],
)
def test_a_name_stays_text(livegate, tmp_path, name, shown):
    write(tmp_path, {name: FACELESS})
    assert livegate("check", name)[1] == f"{shown}: retry; no_face: Look at the camera\n"
    assert objects(livegate("check", "--json", name)[1])[0]["file"] == name


def test_a_cold_check_works_on_any_console_and_loads_no_server(tmp_path):
    write(tmp_path, {"自拍.jpg": FACELESS})
    done = process("check", tmp_path, env={"PYTHONIOENCODING": "ascii"}, flags=["-Ximporttime"])
    assert r"\u81ea\u62cd.jpg: retry" in done.stdout
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"av", "fastapi", "grpc", "livegate_training", "rich", "torch"}


def test_explain_saves_the_maps_of_the_library(livegate, tmp_path, liveness, astronaut_jpeg):
    write(tmp_path, {"a.jpg": astronaut_jpeg, "wall.jpg": FACELESS})
    livegate("check", "a.jpg", "--explain", "maps.png")
    saved = (tmp_path / "maps.png").read_bytes()
    assert saved == sheet(liveness.check(astronaut_jpeg, explain=True).maps)
    assert cv2.imdecode(np.frombuffer(saved, np.uint8), cv2.IMREAD_GRAYSCALE).any()

    assert "no face was scored" in livegate("check", "wall.jpg", "--explain", "none.png")[2]
    assert not (tmp_path / "none.png").exists()
    status, _, errors = livegate("check", "a.jpg", "--explain", "missing/maps.png")
    assert (status, "cannot write" in errors) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check"], "Missing argument"),
        (["check", "a.png", "--security", "max"], "--security"),
        (["check", "a.png", "--model", "nowhere"], "nowhere"),
        (["check", "a.png", "b.jpg", "--explain", "out.png"], "one photo or clip"),
        (["check", "--explain", "b.jpg", "a.png"], ".png file"),
        (["check", "--explain", "./a.png", "a.png"], "other than the input"),
        (["serve", "--http-port", "99999"], "bad settings: --http-port: "),
    ],
)
def test_a_usage_error_names_its_cause_and_harms_no_file(livegate, tmp_path, arguments, cause):
    write(tmp_path, {"a.png": FACELESS, "b.jpg": FACELESS})
    status, output, errors = livegate(*arguments)
    assert (status, output) == (2, "")
    assert cause in errors
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [FACELESS] * 2


def test_a_bad_variable_is_named_and_not_quoted(livegate, monkeypatch):
    monkeypatch.setenv("LIVEGATE_API_KEYS", "hunter2")
    status, _, errors = livegate("serve")
    assert (status, errors.count("\n")) == (2, 1)
    assert errors.startswith("livegate: bad settings: LIVEGATE_API_KEYS: ")
    assert "hunter2" not in errors


def test_a_flag_overrides_its_variable_and_a_taken_port_is_one_message():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        variables = {"LIVEGATE_HTTP_PORT": "0", "LIVEGATE_GRPC_PORT": "0", "LIVEGATE_DEVICE": "cpu"}
        done = process("serve", "--http-port", port, env=variables)
    assert done.returncode == 2
    assert str(port) in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def test_version(livegate):
    assert livegate("--version") == (0, f"livegate {version('livegate')}\n", "")


def test_a_training_command_gets_its_own_arguments(livegate):
    status, output, _ = livegate("evaluate", "--help")
    assert (status, "--split" in output) == (0, True)
    status, _, errors = livegate("evaluate", "--data", "nowhere", "--split", "test")
    assert (status, "nowhere" in errors) == (2, True)
