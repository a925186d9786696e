"""JSON replies."""

from typing import Any

import orjson
from pydantic import BaseModel
from starlette.responses import Response


class JsonResponse(Response):
    """A body of JSON with its two headers, made without `Response`'s search for others."""

    media_type = "application/json"
    background = None

    def __init__(self, body: bytes, status: int) -> None:
        self.status_code = status
        self.body = body
        self.raw_headers = [
            (b"content-length", b"%d" % len(body)),
            (b"content-type", b"application/json"),
        ]


def to_json(body: Any) -> bytes:
    """Serialise a body, which may hold pydantic models."""
    return orjson.dumps(body, default=BaseModel.model_dump)


def joined_objects(first: bytes, second: bytes) -> bytes:
    """Return one JSON object with the members of two, neither of which is empty."""
    return b"%b,%b" % (first[:-1], second[1:])


def reply(body: Any, status: int = 200) -> Response:
    """Make a JSON response. A `body` of bytes is taken to be JSON already."""
    content = body if isinstance(body, bytes) else to_json(body)
    return JsonResponse(content, status)
