"""Cutting the judged face out of a recording."""

from dataclasses import dataclass

from livegate.media import open_picture
from livegate.vision.geometry import Pixels, Rect, crop, square_around
from livegate_training.data.manifest import Manifest
from livegate_training.data.reading import LIMITS, Skipped, clip_frames, read_each
from livegate_training.evaluation.scores import Outcome


def cut(rgb: Pixels, face: Rect | None, scale: float, size: int) -> Pixels:
    """A square round the face, or with no face the middle of the picture."""
    height, width = rgb.shape[:2]
    return crop(rgb, square_around(face or Rect(0, 0, width, height), scale, width, height), size)


@dataclass(frozen=True)
class Faces:
    """Files that have gone since they were scored are left out, and added to `skipped`."""

    manifest: Manifest
    skipped: list[Skipped]

    def crops(
        self, outcomes: list[Outcome], scale: float, size: int
    ) -> list[tuple[Outcome, Pixels]]:
        """Each still's face, or that in a clip's first frame."""

        def read(outcome: Outcome) -> tuple[Outcome, Pixels]:
            file = self.manifest.folder / outcome.path
            if outcome.medium == "stills":
                picture = open_picture(file, LIMITS)
            else:
                [(_, picture)] = clip_frames(file, 1)
            return outcome, cut(picture.rgb(), outcome.face, scale, size)

        folder = self.manifest.folder
        return list(read_each(read, outcomes, lambda one: folder / one.path, "", self.skipped))
