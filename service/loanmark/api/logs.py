"""Logging: one JSON object a line, on standard output. Never a value that a client sent."""

import logging
import os
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import orjson

STDOUT = 1
# A pipe takes a write of this size whole, so workers' lines never mix.
ATOMIC_WRITE_BYTES = 4096


def log_event(level: str, message: str, **fields: Any) -> None:
    """Write one line to the log at once."""
    entry = {"time": datetime.now(UTC), "level": level, "message": message, **fields}
    _write(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))


def describe_error(error: BaseException) -> dict[str, Any]:
    """Return an error's type and stack as log fields. Its message could quote an applicant."""
    frames = traceback.extract_tb(error.__traceback__)
    return {
        "error": type(error).__name__,
        "trace": [f"{frame.filename}:{frame.lineno}" for frame in frames],
    }


class AccessLog:
    """The buffered log of requests. A write for each would cost a sixth of the request rate."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def add(self, request_id: str, method: str, route: str, status: int, seconds: float) -> None:
        """Add a request's line, first writing out the buffer if the line would not fit."""
        entry = {
            "time": datetime.now(UTC),
            "level": "info",
            "message": "request",
            "request_id": request_id,
            "method": method,
            "route": route,
            "status": status,
            "microseconds": int(seconds * 1e6),
        }
        line = orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE)
        if len(self._buffer) + len(line) > ATOMIC_WRITE_BYTES:
            self.flush()
        self._buffer += line

    def flush(self) -> None:
        if self._buffer:
            _write(bytes(self._buffer))
            self._buffer.clear()


class JsonLogHandler(logging.Handler):
    """A `logging` handler that puts the records of uvicorn and asyncio in the same format."""

    def emit(self, record: logging.LogRecord) -> None:
        first_line, _, _ = record.getMessage().partition("\n")
        error = record.exc_info[1] if record.exc_info else None
        fields = describe_error(error) if error else {}
        log_event(record.levelname.lower(), first_line, **fields)


def _write(lines: bytes) -> None:
    with suppress(OSError):  # a full disk must not stop the answers
        os.write(STDOUT, lines)
