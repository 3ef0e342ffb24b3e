"""Adding to a manifest what training needs: boxes, tracks, stills from clips, and depth."""

import hashlib
import math
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image

from livegate import media
from livegate.inference.detector import Detector
from livegate.vision.geometry import Detection, Pixels
from livegate_training.data.depth import pseudo_depth
from livegate_training.data.manifest import (
    SAMPLED,
    Clip,
    LabelledFace,
    Manifest,
    Recording,
    Still,
    TrackedFace,
)
from livegate_training.data.reading import LIMITS, Skipped, clip_frames, read_each
from livegate_training.files import replacing

STILLS_PER_CLIP = 8
_TRACK_SPACING_MS = 100
_CLOCK_SLACK_MS = 5


@dataclass
class Tally:
    """What a run of `prepare` did."""

    boxed: int = 0
    tracked: int = 0
    sampled: int = 0
    depth_maps: int = 0
    skipped: list[Skipped] = field(default_factory=list)


def prepare(
    manifest: Manifest, detector: Detector, detected_by: str, stills_per_clip: int = STILLS_PER_CLIP
) -> Tally:
    """Fill in only what is missing, and save it, also when the run is interrupted.

    A labelled recording in which no face is found keeps `faces` or `track` unset: an empty list
    would teach the next detector that there is none.
    """
    tally = Tally()
    maps = list(manifest.depth_maps())
    stills = {still.path: still for still in manifest.stills}
    clips = {clip.path: clip for clip in manifest.clips}
    finder = _Finder(manifest, detector, detected_by, stills_per_clip)

    def note_no_face(recording: Recording) -> None:
        tally.skipped.append(Skipped(path=recording.path, cause="no face was found"))

    unboxed = [still for still in manifest.stills if still.faces is None]
    untracked = [clip for clip in manifest.clips if clip.track is None]
    try:
        for still in read_each(finder.box, unboxed, manifest.file, "Stills", tally.skipped):
            if still.faces or not still.label:
                stills[still.path] = still
                tally.boxed += 1
            else:
                note_no_face(still)
        for clip, taken in read_each(
            finder.track, untracked, manifest.file, "Clips", tally.skipped
        ):
            if clip.track:
                stills |= {still.path: still for still in taken if still.path not in stills}
                clips[clip.path] = clip
                tally.tracked += 1
            else:
                note_no_face(clip)
    finally:
        tally.sampled = len(stills) - len(manifest.stills)
        for path, still in stills.items():
            if still.split == "train" and still.label and still.faces and still.depth is None:
                stills[path] = still.model_copy(update={"depth": len(maps)})
                maps.append(pseudo_depth(still.faces[0].detection))
                tally.depth_maps += 1
        prepared = Manifest(manifest.folder, tuple(stills.values()), tuple(clips.values()))
        if prepared != manifest:
            prepared.save(np.stack(maps) if tally.depth_maps else None)
    return tally


@dataclass(frozen=True)
class _Finder:
    manifest: Manifest
    detector: Detector
    detected_by: str
    stills_per_clip: int

    def box(self, still: Still) -> Still:
        picture = media.open_picture(self.manifest.file(still), LIMITS)
        faces = tuple(LabelledFace(**_fields(face)) for face in self.detector.find(picture.rgb()))
        return still.model_copy(update={"faces": faces, "detected_by": self.detected_by})

    def track(self, clip: Clip) -> tuple[Clip, list[Still]]:
        """The largest face about ten times a second, and stills spread evenly over those."""
        seen: dict[float, list[Detection]] = {}
        last_slot = -1
        for time_ms, frame in clip_frames(self.manifest.file(clip), clip.first_frames):
            slot = math.floor((time_ms + _CLOCK_SLACK_MS) / _TRACK_SPACING_MS)
            if slot > last_slot and (faces := self.detector.find(frame.rgb())):
                seen[time_ms] = faces
            last_slot = slot
        track = tuple(TrackedFace(time_ms=at, **_fields(faces[0])) for at, faces in seen.items())
        clip = clip.model_copy(update={"track": track, "detected_by": self.detected_by})
        count = min(self.stills_per_clip, len(track))
        wanted = {track[(2 * n + 1) * len(track) // (2 * count)].time_ms for n in range(count)}
        # A second pass, since a clip's length is unknown until its end and 4K frames are large.
        chosen = islice(
            (
                one
                for one in clip_frames(self.manifest.file(clip), clip.first_frames)
                if one[0] in wanted
            ),
            count,
        )
        return clip, [self._still(clip, at, frame.rgb(), seen[at]) for at, frame in chosen]

    def _still(self, clip: Clip, time_ms: float, rgb: Pixels, faces: list[Detection]) -> Still:
        name = hashlib.sha256(clip.path.encode()).hexdigest()[:16]
        fields = clip.model_dump(exclude_unset=True, exclude={"track", "first_frames", "peers"})
        still = Still.model_validate(
            fields
            | {
                "path": f"{SAMPLED}/{name}-{time_ms:07.0f}.jpg",
                "from_clip": clip.path,
                "faces": [_fields(face) for face in faces],
            }
        )
        with replacing(self.manifest.file(still)) as file:
            Image.fromarray(rgb).save(file, "JPEG", quality=95)
        return still


def _fields(face: Detection) -> dict[str, Any]:
    box = face.box
    return {
        "box": [round(float(value), 1) for value in (box.x, box.y, box.width, box.height)],
        "landmarks": face.landmarks.astype(float).round(1).tolist(),
        "score": round(float(face.confidence), 3),
    }
