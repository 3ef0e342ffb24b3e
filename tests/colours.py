"""Pictures in other colour spaces, by the standards' own formulas."""

import io

import av
import numpy as np
import pillow_heif
from PIL import PngImagePlugin
from tests.samples import clip, photo

PQ, HLG = 16, 18
BT709_TO_BT2020 = np.array(  # ITU-R BT.2087
    [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
)
LUMA = {"601": (0.299, 0.114), "709": (0.2126, 0.0722), "2020": (0.2627, 0.0593)}


def yuv_frame(signal, matrix, *, full_range=False, bits=8, **tags):
    """R'G'B' in [0, 1] as a 4:2:0 frame."""
    red, blue = LUMA[matrix]
    y = signal @ (red, 1 - red - blue, blue)
    u, v = (signal[..., 2] - y) / (2 - 2 * blue), (signal[..., 0] - y) / (2 - 2 * red)
    black, luma_span, chroma_span = (0, 255, 255) if full_range else (16, 219, 224)
    planes = [black + luma_span * y, *(128 + chroma_span * c[::2, ::2] for c in (u, v))]
    frame = av.VideoFrame(*y.shape[::-1], "yuv420p" if bits == 8 else "yuv420p10le")
    for target, plane in zip(frame.planes, planes, strict=True):
        rows = np.frombuffer(target, np.uint8 if bits == 8 else np.uint16).reshape(len(plane), -1)
        rows[:, : plane.shape[1]] = (plane * 2 ** (bits - 8)).round()
    for name, value in tags.items():
        setattr(frame, name, value)
    return frame


def hlg(nits):
    display = nits / 1000
    scene = display * (display @ (0.2627, 0.6780, 0.0593))[..., None] ** (-0.2 / 1.2)
    bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


def pq(nits):
    power = (nits / 10000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hdr_signal(picture, transfer):
    level = picture / 255
    light = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    return {HLG: hlg, PQ: pq}[transfer](203 * light.clip(1e-9) @ BT709_TO_BT2020.T)


def hdr_clip(pictures, transfer, **options):
    """10-bit HEVC, as phones record it."""
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer, "color_range": 1}
    frames = [yuv_frame(hdr_signal(it, transfer), "2020", bits=10, **tags) for it in pictures]
    return clip(frames, "mov", "libx265", pix_fmt="yuv420p10le", **options, **tags)


def hdr_photo(picture, transfer, format):
    signal = hdr_signal(picture, transfer)
    if format == "HEIF":
        deep, file = (signal * 65535).round().astype(np.uint16), io.BytesIO()
        pillow_heif.from_bytes("RGB;16", picture.shape[1::-1], deep.tobytes()).save(
            file,
            quality=80,
            enc_params={"preset": "ultrafast"},
            color_primaries=9,
            transfer_characteristics=transfer,
            matrix_coefficients=9,
        )
        return file.getvalue()
    shallow = (signal * 255).round().astype(np.uint8)
    if format == "PNG":
        chunks = PngImagePlugin.PngInfo()
        chunks.add(b"cICP", bytes([9, transfer, 0, 1]))
        return photo(shallow, "PNG", pnginfo=chunks)
    data = bytearray(photo(shallow, "AVIF", quality=95, speed=10))
    at = data.index(b"colrnclx") + 8
    data[at : at + 4] = [0, 9, 0, transfer]
    return bytes(data)
