"""`livegate prepare`."""

from contextlib import closing
from typing import Annotated

from typer import Option

from livegate import Liveness
from livegate_training.commands.options import Data, Model
from livegate_training.commands.terminal import list_skipped, say
from livegate_training.data.manifest import SAMPLED, Manifest
from livegate_training.data.prepare import STILLS_PER_CLIP, prepare
from livegate_training.errors import DataError


def prepare_command(
    data: Data,
    model: Model = None,
    stills_per_clip: Annotated[
        int, Option(min=0, metavar="N", help="Stills to take from each clip.")
    ] = STILLS_PER_CLIP,
) -> None:
    """Add face boxes, tracks and pseudo-depth to a manifest, and take stills from its clips."""
    manifest = Manifest.open(data)
    with closing(Liveness(model)) as liveness:
        spec = liveness.bundle.spec
        tally = prepare(manifest, liveness.detector, f"{spec.name} {spec.version}", stills_per_clip)
    list_skipped(tally.skipped)
    if tally.skipped and len(tally.skipped) == len(manifest.recordings):
        raise DataError(f"no file of {data} could be prepared")
    say(
        f"Found faces in {tally.boxed} stills and {tally.tracked} clips, and made "
        f"{tally.depth_maps} depth maps; skipped {len(tally.skipped)} files."
    )
    if tally.sampled:
        say(f"Saved {tally.sampled} stills from the clips in {data / SAMPLED}; they show faces.")
