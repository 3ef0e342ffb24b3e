"""Finds and runs the system programs that `make test` installs."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def program(name):
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", f"{sys.prefix}/programs/bin"])
    if found := shutil.which(name, path=path):
        return found
    missing = pytest.fail if os.environ.get("CI") else pytest.skip
    missing(f"{name} is not installed: see .ci/install-programs")


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()
