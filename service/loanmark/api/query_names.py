"""Refusing an unknown or repeated name in a query. Ignoring it could answer another question."""

from functools import lru_cache
from urllib.parse import parse_qsl

from fastapi import Request
from fastapi.routing import APIRoute
from pydantic import BaseModel

from loanmark.api.schemas.repeated_keys import MAX_NAME_LENGTH
from loanmark.errors import Fault, InputError, suggestion


def query_names_of(route: APIRoute) -> tuple[str, ...]:
    """Return the names that a route declares, in its signature or in its `openapi_extra`."""
    names = []
    for field in route.dependant.query_params:
        annotation = field.field_info.annotation
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            names += [member.alias or name for name, member in annotation.model_fields.items()]
        else:
            names.append(field.alias)
    described = (route.openapi_extra or {}).get("parameters", [])
    names += [parameter["name"] for parameter in described if parameter["in"] == "query"]
    return tuple(names)


@lru_cache(maxsize=256)
def check_query_names(query_string: bytes, known_names: tuple[str, ...]) -> None:
    """Refuse a query unless each of its names is known, and is given once."""
    seen_names = set()
    for name, _ in parse_qsl(query_string.decode("latin-1"), keep_blank_values=True):
        if name in seen_names:
            raise InputError(Fault("is given more than once", name))
        if name not in known_names:
            raise InputError(Fault(_unknown_message(name, known_names), name[:MAX_NAME_LENGTH]))
        seen_names.add(name)


async def require_known_query(request: Request) -> None:
    """The same check, as a dependency of the routes that FastAPI dispatches."""
    if request.scope["query_string"]:
        check_query_names(request.scope["query_string"], query_names_of(request.scope["route"]))


def _unknown_message(name: str, known_names: tuple[str, ...]) -> str:
    if not known_names:
        return "is not a parameter: this route takes no query."
    return f"is not among the parameters: {', '.join(known_names)}.{suggestion(name, known_names)}"
