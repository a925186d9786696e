"""JSON replies."""

from typing import Any

import orjson
from pydantic import BaseModel
from starlette.responses import Response


def to_json(body: Any) -> bytes:
    """Serialise a body, which may hold pydantic models."""
    return orjson.dumps(body, default=BaseModel.model_dump)


def reply(body: Any, status: int = 200) -> Response:
    """Make a JSON response. A `body` of bytes is taken to be JSON already."""
    content = body if isinstance(body, bytes) else to_json(body)
    return Response(content, status, media_type="application/json")
