"""The terms under which data may be used, which pass on to every model trained on it."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from livegate.inference.bundle import Provenance
from livegate_training.data.manifest import Recording

RESEARCH_ONLY = "research only"
UNSTATED = "the data owner's terms"

CELEBA_SPOOF = f"{RESEARCH_ONLY}: CelebA-Spoof, for non-commercial research"
OULU_NPU = f"{RESEARCH_ONLY}: OULU-NPU, under its owners' agreement"
SIW = f"{RESEARCH_ONLY}: SiW, under its owners' agreement"
CASIA_FASD = f"{RESEARCH_ONLY}: CASIA-FASD, under its owners' agreement"
REPLAY_ATTACK = f"{RESEARCH_ONLY}: Replay-Attack, under its owners' agreement"
_UNLICENSED = f"{RESEARCH_ONLY}: recordings published with no terms, or their repository's"

# The public corpus's lines carry no terms, so they are known by their source's name.
_BY_SOURCE = {
    "celeba-spoof-*": CELEBA_SPOOF,
    "oulu-crop": OULU_NPU,
    "casia-crop": CASIA_FASD,
    "replay-attack": REPLAY_ATTACK,
    "nuaa": f"{RESEARCH_ONLY}: NUAA, under its owners' agreement",
    "webcam[0-9][0-9]": _UNLICENSED,
    "rozario": _UNLICENSED,
    "upademo": "CC BY 4.0: upademo/face-detect-vracc, Roboflow Universe",
    "trainingdata*": f"{RESEARCH_ONLY}: TrainingData's samples, under the publisher's terms",
    "fairface": "CC BY 4.0: FairFace (Kärkkäinen and Joo 2021)",
    "london": "CC BY 4.0: Face Research Lab London Set (DeBruine and Jones 2017)",
    "genki": f"{RESEARCH_ONLY}: GENKI-4K",
    "caltech": f"{RESEARCH_ONLY}: Caltech Faces",
    "wider": f"{RESEARCH_ONLY}: WIDER FACE",
    "youtube-faces": f"{RESEARCH_ONLY}: YouTube Faces",
    "face-mask": f"{RESEARCH_ONLY}: Face Mask Detection",
    "no-face": f"{RESEARCH_ONLY}: ImageNet samples, Houses and Sign Language Digits",
}


def terms_of(source: str, stated: str | None) -> str:
    """The stated terms, or else those of the published source of that name."""
    known = (terms for pattern, terms in _BY_SOURCE.items() if fnmatchcase(source, pattern))
    return stated or next(known, UNSTATED)


def provenance(recordings: Iterable[Recording]) -> Provenance:
    """What a model trained on these recordings inherits."""
    pairs = {(recording.source, recording.terms) for recording in recordings}
    return Provenance(
        sources=tuple(sorted({source for source, _ in pairs})),
        terms=tuple(sorted({terms_of(*pair) for pair in pairs})),
    )


def research_only(inherited: Provenance) -> bool:
    return any(RESEARCH_ONLY in terms.casefold() for terms in inherited.terms)
