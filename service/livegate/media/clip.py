"""A clip that is within the limits, and whose frames are decoded one at a time."""

from collections.abc import Callable, Generator, Iterable
from typing import BinaryIO

from livegate.media.containers import check_container
from livegate.media.formats import ClipFormat
from livegate.media.limits import MediaLimits
from livegate.media.picture import Picture


class Clip:
    """Holds no open file between uses. PyAV is imported late, so that a photo never pays for it."""

    def __init__(
        self, open_file: Callable[[], BinaryIO], format: ClipFormat, limits: MediaLimits
    ) -> None:
        from livegate.media.video import check_video

        with open_file() as file:
            check_container(file, format)
        with open_file() as file:
            self._stamps = check_video(file, format, limits)
        self._open_file, self._format, self._limits = open_file, format, limits

    def frames(
        self, choose: Callable[[Iterable[float]], Iterable[float]] | None = None
    ) -> Generator[tuple[float, Picture], None, None]:
        """Every frame with its time in milliseconds, which starts at 0 and always goes forwards.

        `choose` picks from all the times those that matter. Some of the others are then left out.
        """
        from livegate.media.video import decode_video

        stamps = self._stamps
        chosen = set(choose(stamps) if choose else stamps)
        spare = {stamp for time_ms, stamp in stamps.items() if time_ms not in chosen}
        with self._open_file() as file:
            yield from decode_video(file, self._format, self._limits, spare)
