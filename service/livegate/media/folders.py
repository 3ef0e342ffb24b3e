"""Find the photos and clips in folders."""

import mimetypes
from collections.abc import Iterable, Iterator
from pathlib import Path

from livegate.errors import BadRequest, LivegateError
from livegate.media.formats import HEAD_BYTES, identify

Found = tuple[str, LivegateError | None]


def media_files(names: Iterable[str]) -> Iterator[Found]:
    """Each name, with a folder replaced by its media or paired with what is wrong with it."""
    for name in names:
        try:
            folder = bool(name) and Path(name).is_dir()
        except OSError:
            folder = False  # Opening it will say why.
        if not folder:
            yield name, None
            continue
        empty = BadRequest("the folder has no photos or clips")
        yield from list(_search(Path(name))) or [(name, empty)]


def _search(folder: Path) -> Iterator[Found]:
    """Sorted and recursive. Hidden entries and links to folders are passed over."""
    try:
        for path in sorted(folder.iterdir()):
            if path.name.startswith("."):
                continue
            if path.is_dir():
                if not path.is_symlink():
                    yield from _search(path)
            elif _is_media(path):
                yield str(path), None
    except OSError as error:
        yield str(folder), BadRequest(f"cannot read the folder: {error.strerror}")


def _is_media(path: Path) -> bool:
    """By name or by content, so that a damaged photo is reported and a misnamed one is found."""
    if path.exists() and not path.is_file():  # Opening a pipe would wait for its writer.
        return False
    if (mimetypes.guess_type(f"_{path.suffix}")[0] or "").startswith(("image/", "video/")):
        return True
    try:
        with path.open("rb") as file:
            identify(file.read(HEAD_BYTES))
    except LivegateError:
        return False
    except OSError:
        return True  # It may be a photo, so it must not pass unseen.
    return True
