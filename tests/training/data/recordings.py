"""Miniature data sets, and the training commands as a user runs them."""

from functools import cache

import numpy as np
import typer
from tests import samples
from typer.testing import CliRunner


def video(frames, fps=30):
    return samples.clip(frames, times_ms=[round(1000 * n / fps) for n in range(len(frames))])


@cache
def _blank(is_photo):
    rgb = np.full((64, 64, 3), 128, np.uint8)
    return samples.photo(rgb) if is_photo else video([rgb, rgb])


def lay_out(root, paths):
    """Write each path's content; a plain list of paths gets faceless photos and videos."""
    for name in paths:
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = paths[name] if isinstance(paths, dict) else None
        if content is None:
            content = _blank(path.suffix.lower() in (".jpg", ".png"))
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def run(command, *arguments):
    app = typer.Typer()
    app.command()(command)
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result
