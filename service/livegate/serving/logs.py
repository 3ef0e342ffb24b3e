"""JSON lines on standard error."""

import json
import logging
import traceback
from datetime import UTC, datetime

logger = logging.getLogger("livegate")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat("T", "milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            # The type and the stack, but not the exception's text, which may quote an upload.
            line["exception"] = record.exc_info[0].__name__
            line["stack"] = "".join(traceback.format_tb(record.exc_info[2]))
        return json.dumps(line)


def configure(level: str) -> None:
    """Libraries stay at warnings whatever the level: their debug lines hold message bytes."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logger.setLevel(level.upper())
    # It warns with the offending bytes of a malformed form.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


def log(message: str, level: int = logging.INFO, /, **fields: object) -> None:
    logger.log(level, message, extra={"fields": fields})
