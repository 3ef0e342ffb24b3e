"""The words that people use for labels, splits and kinds of attack."""

import re

from livegate_training.data.manifest import Label, Split

LABELS: dict[str, Label] = {
    **dict.fromkeys(("live", "real", "genuine", "bonafide", "bona_fide"), "live"),
    **dict.fromkeys(("spoof", "spoofs", "fake", "fakes", "attack", "attacks"), "spoof"),
}
SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}
ATTACKS = {
    **dict.fromkeys(("print", "prints", "printed", "printout", "printouts", "paper"), "print"),
    **dict.fromkeys(("screen", "screens", "replay", "replays", "display"), "screen"),
    **dict.fromkeys(("cutout", "cutouts", "cut_out", "cut_outs"), "cutout"),
    **dict.fromkeys(("mask", "masks"), "mask"),
}


def word(text: str) -> str:
    """`Bona fide`, `BONA-FIDE` and `bona_fide` are one word."""
    return re.sub(r"(?<=\w)[\s-]+(?=\w)", "_", text.strip().casefold())
