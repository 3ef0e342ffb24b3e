"""A real browser, whose camera plays a clip."""

import os
import shlex
import shutil
from contextlib import ExitStack

import av
import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    """`launch(clip)` gives a browser; its camera needs the permission that `visit` grants."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing("no chromium on PATH: apt-get install chromium")
    if shutil.which("setpriv") and os.geteuid() == 0:
        chromium = _without_priorities(chromium, tmp_path_factory.mktemp("browser"))

    with sync_playwright() as playwright, ExitStack() as browsers:

        def start(clip):
            camera = tmp_path_factory.mktemp("camera") / "camera.y4m"
            browsers.callback(camera.unlink)
            _write_y4m(clip, camera)
            flags = [
                "--use-fake-device-for-media-stream",
                f"--use-file-for-fake-video-capture={camera}",
                "--disable-gpu",
                "--no-zygote",
            ]
            browser = playwright.chromium.launch(executable_path=chromium, args=flags)
            browsers.callback(browser.close)
            return browser

        yield start


def _without_priorities(chromium, folder):
    """As root, Chromium makes threads real-time. One that spins would hold a core for good."""
    script = folder / "chromium"
    dropped = "setpriv --bounding-set=-sys_nice --inh-caps=-sys_nice"
    script.write_text(f'#!/bin/sh\nexec {dropped} {shlex.quote(chromium)} "$@"\n')
    script.chmod(0o755)
    return script


def _write_y4m(clip, path):
    """Chromium plays this in a loop. It runs forwards and then back, so that it never jumps."""
    with av.open(clip) as container:
        frames = list(container.decode(video=0))
    rate = round((len(frames) - 1) / (frames[-1].time - frames[0].time))
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{frames[0].width} H{frames[0].height} F{rate}:1 Ip C420\n".encode())
        for frame in frames + frames[-2:0:-1]:
            file.write(b"FRAME\n" + frame.to_ndarray(format="yuv420p").tobytes())
