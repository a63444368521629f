"""The gateway's log: JSON lines for a collector, `key=value` for a terminal."""

import json
import logging
import sys
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class Formatter(logging.Formatter):
    """Adds the request's id, and whatever a record has in `extra={"fields": ...}`."""

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        head = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "message": record.getMessage(),
        }
        fields = {"request_id": request_id.get(), **getattr(record, "fields", {})}
        if record.exc_info and (error := record.exc_info[1]):
            # The error's message is left out, since it may quote a question or the screen.
            fields["error"] = "".join(
                [f"{type(error).__name__}\n", *traceback.format_tb(error.__traceback__)]
            )
        fields = {name: value for name, value in fields.items() if value is not None}
        if self._as_json:
            return json.dumps(head | fields)
        return " ".join([*head.values(), *(f"{name}={value}" for name, value in fields.items())])


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(as_json=not sys.stderr.isatty()))
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("app").setLevel(logging.INFO)
    # This library would log the bytes of a malformed form. The caller gets an error anyway.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
