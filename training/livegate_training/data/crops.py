"""The frame model's training crops, with their targets."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from livegate.vision.geometry import Floats, Pixels, crop, resize, square_around
from livegate_training.data.camera import Camera, log_uniform
from livegate_training.data.depth import pseudo_depth
from livegate_training.data.manifest import Manifest, Still
from livegate_training.data.pictures import Pool, read_still
from livegate_training.data.recapture import recapture
from livegate_training.data.targets import depth_map, lbp_map
from livegate_training.errors import DataError
from livegate_training.preset import FramePreset, View

FIELDS = ("pixels", "lbp", "depth", "live")
_SHIFT = 0.07


class Crops:
    """Draws a crop with the LBP and depth maps that it would have if it were live."""

    def __init__(self, manifest: Manifest, stills: Sequence[Still], preset: FramePreset) -> None:
        self._manifest, self._preset, self._depth = manifest, preset, manifest.depth_maps()
        live = [still for still in stills if still.label == "live"]
        self._attacks = Pool([still for still in stills if still.label == "spoof"])
        if not live or not self._attacks:
            raise DataError(
                "the frame model needs live and attack stills with face boxes in `train`: "
                "import both, then run `livegate prepare`"
            )
        self._photographs = Pool([s for s in live if s.labelled_by == "assumed"] or live)
        self._live = Pool([s for s in live if s.labelled_by != "assumed"] or live)
        self._rooms = Pool([s for s in live if s.framing == "full"] or live)

    def draw(
        self, rng: Generator, view: View, live: bool
    ) -> tuple[Pixels, Floats, Floats, np.float32]:
        """The values of `FIELDS`."""
        preset = self._preset
        made = not live and rng.random() < preset.made_attacks
        pool = self._photographs if rng.random() < preset.photographs else self._live
        still = (pool if live or made else self._attacks).pick(rng)
        picture, shrink = read_still(self._manifest.file(still))
        assert still.faces and view.scales
        face = still.faces[0].detection.scaled(shrink)
        known = pseudo_depth(face) if still.depth is None else self._depth[still.depth]
        box = face.box
        rough = box.moved(*rng.uniform(-_SHIFT, _SHIFT, 2) * box.side)
        square = square_around(rough, log_uniform(rng, *view.scales), *picture.shape[1::-1])
        pixels = crop(picture, square, int(min(square.width, 2 * view.size)))
        if made:
            inner = box.moved(-square.x, -square.y).scaled(len(pixels) / square.width)
            room = read_still(self._manifest.file(self._rooms.pick(rng)))[0]
            pixels = recapture(rng, pixels, inner, room)
        if rng.random() < preset.augmented:
            pixels = Camera.draw(rng).shoot(rng, pixels)
        pixels = resize(pixels, view.size, view.size)
        depth = depth_map(known, box, square, preset.map_size)
        if rng.random() < 0.5:
            pixels, depth = np.ascontiguousarray(pixels[:, ::-1]), depth[:, ::-1]
        return pixels, lbp_map(pixels, preset.map_size), depth, np.float32(live)
