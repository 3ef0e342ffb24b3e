"""Miniature data sets, and the training commands as a user runs them."""

import io
from functools import cache

import av
import numpy as np
import typer
from PIL import Image
from typer.testing import CliRunner


def video(frames, fps=30):
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        height, width = frames[0].shape[:2]
        stream = container.add_stream("mpeg4", fps, bit_rate=8_000_000, width=width, height=height)
        for rgb in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
        container.mux(stream.encode())
    return file.getvalue()


@cache
def _blank(is_photo):
    rgb, file = np.full((64, 64, 3), 128, np.uint8), io.BytesIO()
    Image.fromarray(rgb).save(file, "JPEG")
    return file.getvalue() if is_photo else video([rgb, rgb])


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
