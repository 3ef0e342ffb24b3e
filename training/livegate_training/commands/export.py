"""`livegate export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from livegate_training.commands.terminal import say
from livegate_training.data.terms import research_only


def export_command(
    run: Annotated[Path, Argument(help="The folder that `train` wrote.")],
    out: Annotated[Path, Option(metavar="BUNDLE", help="A new folder for the bundle.")],
    data: Annotated[
        Path | None,
        Option(metavar="DIR", help="Calibrate on this data set's `dev`.", show_default="the run's"),
    ] = None,
    name: Annotated[str | None, Option(show_default="the folder's name")] = None,
    version: str = "1",
    temporal: Annotated[bool, Option(help="Whether the bundle gets an EulerNet.")] = True,
) -> None:
    """Make a calibrated bundle of a run's models, and the embedded ones for any that it lacks."""
    from livegate_training.export import export  # PyTorch takes seconds to load.

    exported = export(run, out, data, name or out.resolve().name, version, temporal)
    say(f"Wrote {out}")
    for file, error in exported.parity.items():
        say(f"  {file} differs from PyTorch by {error:.3%}")
    levels = ", ".join(f"{level} {value:.3f}" for level, value in exported.spec.thresholds)
    say(f"  thresholds: {levels}")
    for model_name, model in exported.spec.models.items():
        origin = "this run" if model_name in exported.trained else "the embedded bundle"
        use = "for RESEARCH ONLY" if research_only(model.provenance) else "no research-only terms"
        say(f"{model_name}, from {origin}: {use}")
        for terms in model.provenance.terms:
            say(f"  {terms}")
