"""The error that the training commands print as one message, with no traceback."""

from livegate.errors import LivegateError


class DataError(LivegateError):
    """A manifest, CSV, preset, run or folder that cannot be used; the message names the cause."""

    code = "bad_data"
