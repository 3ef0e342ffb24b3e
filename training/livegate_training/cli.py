"""The commands that the training extra adds to `livegate`."""

from collections.abc import Callable

from livegate_training.commands.evaluate import evaluate_command
from livegate_training.commands.export import export_command
from livegate_training.commands.importing import import_command
from livegate_training.commands.prepare import prepare_command
from livegate_training.commands.report import report_command
from livegate_training.commands.train import train_command

COMMANDS: dict[str, Callable[..., None]] = {
    "import": import_command,
    "prepare": prepare_command,
    "train": train_command,
    "export": export_command,
    "evaluate": evaluate_command,
    "report": report_command,
}
