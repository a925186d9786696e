"""One JSON object a line, on standard output. Never a value that a client sent."""

import logging
import os
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import orjson

# A pipe takes a write of this size whole, so workers' lines never mix.
WHOLE_WRITE = 4096


def _line(level: str, message: str, fields: dict[str, Any]) -> bytes:
    entry = {"time": datetime.now(UTC), "level": level, "message": message, **fields}
    return orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE)


def _write(lines: bytes) -> None:
    with suppress(OSError):  # a full disk must not stop the answers
        os.write(1, lines)


def event(level: str, message: str, **fields: Any) -> None:
    _write(_line(level, message, fields))


class Requests:
    """The log of requests, a few lines to a write: one each would cost a sixth of the rate."""

    def __init__(self) -> None:
        self._waiting = bytearray()

    def add(self, fields: dict[str, Any]) -> None:
        line = _line("info", "request", fields)
        if len(self._waiting) + len(line) > WHOLE_WRITE:
            self.flush()
        self._waiting += line

    def flush(self) -> None:
        if self._waiting:
            _write(bytes(self._waiting))
            self._waiting.clear()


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
