"""The OpenAPI document, with the live version's own fields."""

from functools import lru_cache
from importlib.metadata import version as package_version
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter

from loanmark.api import queries
from loanmark.api.catalog import Served
from loanmark.api.gate import is_open
from loanmark.api.replies import PROBLEM, Problem, as_json

_REFERENCE = "#/components/schemas/{model}"


def takes(
    schema: str, *, csv: bool = False, query: bool = False, reasons: bool = False
) -> dict[str, Any]:
    """For a route that reads its own body, by the type of that name in `Schemas`."""
    content: dict[str, Any] = {
        "application/json": {"schema": {"$ref": _REFERENCE.format(model=schema)}}
    }
    if csv:
        content["text/csv"] = {"schema": {"type": "string"}}
    parameters = {"parameters": queries.documented(reasons=reasons)} if query else {}
    return {"requestBody": {"required": True, "content": content}, **parameters}


@lru_cache(maxsize=1)
def document(app: FastAPI, served: Served, *, keyed: bool) -> bytes:
    found = get_openapi(
        title="loanmark",
        version=package_version("loanmark"),
        description=f"The fields are those of {served.version.name}, the live version.",
        routes=app.routes,
    )
    adapters = [TypeAdapter(kind) for kind in (Problem, *served.schemas.documented())]
    _, own = TypeAdapter.json_schemas(
        [(at, "validation", adapter) for at, adapter in enumerate(adapters)],
        ref_template=_REFERENCE,
    )
    schemas = found["components"]["schemas"]
    schemas |= own["$defs"]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    refusal = {"content": {PROBLEM: {"schema": {"$ref": _REFERENCE.format(model="Problem")}}}}
    for path, operations in found["paths"].items():
        for operation in operations.values():
            responses = operation["responses"]
            if "requestBody" in operation or "422" in responses:
                responses["422"] = {"description": "The input has faults.", **refusal}
            responses["4XX"] = {"description": "The request is refused.", **refusal}
            responses["5XX"] = {"description": "The service cannot answer now.", **refusal}
            if keyed and not is_open(path):
                operation["security"] = [{"key": []}]
            for parameter in operation.get("parameters", []):
                if parameter["name"] in ("model", "name"):
                    parameter["schema"] = {"type": "string", "enum": list(served.version.models)}
    if keyed:
        found["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return as_json(found)
