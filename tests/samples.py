"""Make photos and clips in memory, as cameras and editors save them."""

import io
import struct
import zlib
from fractions import Fraction

import av
import numpy as np
import pillow_heif
from PIL import Image

pillow_heif.register_heif_opener()

COLOURS = [(200, 150, 120), (60, 160, 70), (50, 70, 190), (225, 225, 225)]
CODEC_OPTIONS = {
    "libx264": {"preset": "veryfast"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:pools=none:lossless=1"},
    "libvpx": {"deadline": "realtime"},
    "libvpx-vp9": {"deadline": "realtime"},
}


def quadrants(width=96, height=64):
    """Four flat colours, so that every turn and mirror image is a different picture."""
    cells = np.array(COLOURS, np.uint8).reshape(2, 2, 3)
    return cells.repeat(height // 2, axis=0).repeat(width // 2, axis=1)


def corners(pixels):
    """The colour in the middle of each quadrant."""
    height, width = pixels.shape[:2]
    return np.array([pixels[y * height // 4, x * width // 4] for y in (1, 3) for x in (1, 3)], int)


def photo(picture, format="JPEG", **options):
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def png_declaring(width, height, **options):
    """A small PNG whose header gives another size."""
    data = bytearray(photo(quadrants(), "PNG", **options))
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def clip(
    pictures,
    format="mp4",
    codec="libx264",
    *,
    times_ms=None,
    pix_fmt="yuv420p",
    muxer=None,
    prepare=None,
    **codec_fields,
):
    """Pictures are RGB arrays or PyAV frames. `prepare(stream)` runs before the first."""
    frames = [
        av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
        if isinstance(picture, np.ndarray)
        else picture
        for picture in pictures
    ]
    file = io.BytesIO()
    with av.open(file, "w", format=format, container_options=muxer or {}) as container:
        stream = container.add_stream(codec, rate=25, options=CODEC_OPTIONS.get(codec, {}))
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = frames[0].width, frames[0].height, pix_fmt
        encoder.thread_count = 1
        if times_ms is not None:
            encoder.time_base = Fraction(1, 1000)
        for name, value in codec_fields.items():
            setattr(encoder, name, value)
        if prepare:
            prepare(stream)
        for index, frame in enumerate(frames):
            frame.pts = 40 * index if times_ms is None else times_ms[index]
            frame.time_base = Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file.getvalue()


def av1_clip(pictures):
    """Through Pillow's libaom: as root, PyAV's SVT-AV1 makes the calling thread real-time."""
    first, *rest = map(Image.fromarray, pictures)
    animation = photo(first, "AVIF", save_all=True, append_images=rest, duration=40, codec="aom")
    file = io.BytesIO()
    with av.open(io.BytesIO(animation)) as source, av.open(file, "w", format="mp4") as output:
        track = source.streams.video[-1]
        stream = output.add_stream_from_template(track, opaque=True)
        for packet in filter(lambda packet: packet.size, source.demux(track)):
            packet.stream = stream
            output.mux(packet)
    return file.getvalue()


def sound(format="mp4", codec="aac"):
    file = io.BytesIO()
    with av.open(file, "w", format=format) as container:
        stream = container.add_stream(codec, rate=48000)
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 9600), np.float32), "fltp", "mono")
        frame.sample_rate = 48000
        container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file.getvalue()
