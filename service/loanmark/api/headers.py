"""Request headers, read straight from the ASGI scope, which is cheaper than `Request.headers`."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Scope

CSV_MEDIA_TYPES = ("text/csv", "text/tab-separated-values", "application/csv")


def get_header(scope: Scope, name: bytes, default: bytes = b"") -> bytes:
    """Return the value of the header `name`, given in lower case. Of several, the last counts."""
    value = default
    for header_name, header_value in scope["headers"]:
        if header_name == name:
            value = header_value
    return value


def media_type_of(request: Request) -> str:
    """Return the request's content type, in lower case and without its parameters."""
    media_type, _, _ = get_header(request.scope, b"content-type").partition(b";")
    return media_type.strip().lower().decode("latin-1")


def require_media_type(request: Request, *accepted: str) -> None:
    """Refuse a request of any other content type. Each route that stores data calls this.

    Any web page can make a browser post a form or plain text, but not JSON or CSV.
    """
    if media_type_of(request) not in accepted:
        raise HTTPException(415, f"This route stores data: send Content-Type: {accepted[0]}.")
