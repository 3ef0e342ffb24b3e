"""The `livegate` command. Each command imports what it needs, so that `check` starts fast."""

import gc
import importlib
import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn

import typer

from livegate.errors import BadRequest, LivegateError

if TYPE_CHECKING:
    from livegate.liveness.result import Result

_NOT_LIVE, _FAILED = 1, 2
_TRAINING_COMMANDS = {
    "import": "Turn a data set into a manifest.",
    "prepare": "Add face boxes, tracks and pseudo-depth to a manifest.",
    "train": "Train a model from a preset.",
    "export": "Make a model bundle from trained models.",
    "evaluate": "Measure a bundle on a data set.",
    "report": "Write an evaluation as a web page.",
}
# Control codes, line separators, direction overrides and the bytes of a name that is not Unicode.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

ModelOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A model bundle, in place of the embedded one.")
]

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A console may lack a file name's script.
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="livegate")
    except LivegateError as error:
        _fail(error.detail)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"livegate {version('livegate')}")
        raise typer.Exit


@app.callback()
def livegate(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Tell a live person from a print, a screen or a replayed video."""


@app.command()
def check(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Photos, clips, folders.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
    security: Annotated[
        Literal["low", "standard", "high"], typer.Option(help="How sure `live` must be.")
    ] = "standard",
    model: ModelOption = None,
    explain: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Save the maps of one file's face.")
    ] = None,
) -> None:
    """Judge photos and clips. Exit status: 0 if all are live, 1 if not, 2 on an error."""
    if explain:
        _check_explain(explain, files)
    with _starting_up():
        from livegate import Liveness
        from livegate.media.folders import media_files

        liveness = Liveness(model, device="cpu", security=security)
    status = 0
    for file, problem in media_files(files):
        try:
            if problem:
                raise problem
            result = liveness.check(file, explain=explain is not None)
        except LivegateError as error:
            status = _FAILED
            if as_json:
                _print_json(file, {"error": {"code": error.code, "detail": error.detail}})
            else:
                print(printable(f"{file}: {error.code}: {error.detail}"), file=sys.stderr)
            continue
        if result.verdict != "live":
            status = max(status, _NOT_LIVE)
        if as_json:
            _print_json(file, result.model_dump(mode="json"))
        else:
            print(printable(f"{file}: {_summary(result)}"), flush=True)
        if explain:
            _save_maps(result, explain)
    raise typer.Exit(status)


@app.command()
def serve(
    host: Annotated[str | None, typer.Option(show_default="127.0.0.1", help="Address.")] = None,
    http_port: Annotated[int | None, typer.Option(show_default="8000", help="HTTP port.")] = None,
    grpc_port: Annotated[int | None, typer.Option(show_default="50051", help="gRPC port.")] = None,
    model: ModelOption = None,
    device: Annotated[
        Literal["auto", "cpu", "cuda"] | None,
        typer.Option(show_default="auto", help="Where the models run."),
    ] = None,
) -> None:
    """Serve HTTP, WebSocket and gRPC. A flag overrides its LIVEGATE_* environment variable."""
    from pydantic import ValidationError
    from pydantic_settings import SettingsError

    from livegate import server
    from livegate.settings import Settings

    flags: dict[str, Any] = {
        "host": host,
        "http_port": http_port,
        "grpc_port": grpc_port,
        "model": model,
        "device": device,
    }
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        settings = Settings(**given)
    except ValidationError as error:
        problems = [
            "".join(f"{_setting_name(str(field), given)}: " for field in problem["loc"][:1])
            + problem["msg"].removeprefix("Value error, ")
            for problem in error.errors()
        ]
        _fail(f"bad settings: {'; '.join(problems)}")
    except SettingsError as error:
        _fail(f"bad settings: {error}")
    server.serve(settings)


def _train(context: typer.Context) -> None:
    """Hand the arguments, `--help` included, to the training package's command of this name."""
    name = str(context.info_name)
    command = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    try:
        command.command(name)(importlib.import_module("livegate_training.cli").COMMANDS[name])
        command(context.args, prog_name=f"livegate {name}")
    except ModuleNotFoundError as error:
        _fail(
            f"`{name}` needs the training extra ({error.name} is missing); "
            "in the checkout, run: pip install '.[training]'"
        )


for _name, _help in _TRAINING_COMMANDS.items():
    app.command(
        _name,
        help=_help,
        rich_help_panel="With the training extra",
        add_help_option=False,
        context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    )(_train)


@contextmanager
def _starting_up() -> Iterator[None]:
    """What start-up makes lives until exit; searching it for garbage takes a tenth of a check."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _check_explain(output: Path, files: list[str]) -> None:
    if len(files) > 1 or Path(files[0]).is_dir():
        raise BadRequest("--explain takes one photo or clip at a time")
    if output.suffix.lower() != ".png" or output.resolve() == Path(files[0]).resolve():
        raise BadRequest("--explain needs the name of a .png file to write, other than the input")


def _save_maps(result: "Result", output: Path) -> None:
    from livegate.liveness.explain import sheet

    if result.maps is None:
        print(printable(f"no face was scored, so {output} was not written"), file=sys.stderr)
        return
    try:
        output.write_bytes(sheet(result.maps))
    except OSError as error:
        raise BadRequest(f"cannot write {output}: {error.strerror}") from None


def _summary(result: "Result") -> str:
    score = "" if result.score is None else f" (score {result.score:.3f})"
    reasons = "".join(f"; {reason.code}: {reason.message}" for reason in result.reasons)
    return f"{result.verdict}{score}{reasons}"


def _setting_name(field: str, flags: dict[str, Any]) -> str:
    return f"--{field.replace('_', '-')}" if field in flags else f"LIVEGATE_{field.upper()}"


def _print_json(file: str, fields: dict[str, Any]) -> None:
    print(json.dumps({"file": file, **fields}), flush=True)


def printable(text: str) -> str:
    """One line that a terminal shows and does not obey."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def _fail(message: str) -> NoReturn:
    print("livegate:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    sys.exit(_FAILED)
