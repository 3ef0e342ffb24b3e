"""A real selfie gets the clean file's verdict however it was saved."""

import pytest
from PIL import Image
from tests.samples import photo

SIDEWAYS = Image.Exif()
SIDEWAYS[0x0112] = 6

SAVED = {
    "sideways jpeg": lambda it: photo(it.rotate(90, expand=True), quality=92, exif=SIDEWAYS),
    "progressive jpeg": lambda it: photo(it, quality=92, progressive=True),
    "cmyk jpeg": lambda it: photo(it.convert("CMYK"), quality=92),
    "alpha png": lambda it: photo(it.convert("RGBA"), "PNG", compress_level=1),
    "webp": lambda it: photo(it, "WEBP", quality=90),
    "avif": lambda it: photo(it, "AVIF", quality=85, speed=10),
    "heic": lambda it: photo(it, "HEIF", quality=70, enc_params={"preset": "ultrafast"}),
}


@pytest.fixture(scope="module")
def selfie(corpus):
    with Image.open(corpus / "originals/live-7mp.jpg") as original:
        return original.reduce(4)


@pytest.mark.parametrize("kind", SAVED)
def test_the_way_of_saving_does_not_change_the_verdict(liveness, selfie, kind):
    clean, saved = liveness.check(selfie), liveness.check(SAVED[kind](selfie))
    assert saved.verdict == clean.verdict == "live"
    assert saved.face.box.model_dump() == pytest.approx(clean.face.box.model_dump(), abs=15)
