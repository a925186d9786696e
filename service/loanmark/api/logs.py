"""One JSON object a line, on standard output. Never a value that a client sent."""

import logging
import os
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import orjson


def _line(level: str, message: str, fields: dict[str, Any]) -> bytes:
    entry = {"time": datetime.now(UTC), "level": level, "message": message, **fields}
    return orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE)


def event(level: str, message: str, **fields: Any) -> None:
    # One write a line keeps workers' lines apart. A full disk must not stop the answers.
    with suppress(OSError):
        os.write(1, _line(level, message, fields))


def failure(error: BaseException) -> dict[str, Any]:
    """Its kind and its place. Its message could quote an applicant."""
    frames = traceback.extract_tb(error.__traceback__)
    return {"error": type(error).__name__, "trace": [f"{f.filename}:{f.lineno}" for f in frames]}


class Handler(logging.Handler):
    """For the records of uvicorn and asyncio."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info and record.exc_info[1]
        message = record.getMessage().partition("\n")[0]
        event(record.levelname.lower(), message, **(failure(error) if error else {}))
