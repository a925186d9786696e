"""The OpenAPI document, with the live version's own fields."""

import io
from csv import DictWriter
from functools import lru_cache
from importlib.metadata import version as package_version
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter

from loanmark.api.middleware.auth import is_public_path
from loanmark.api.problems import PROBLEM_MEDIA_TYPE, ProblemDetails
from loanmark.api.replies import to_json
from loanmark.api.schemas.queries import score_query_parameters
from loanmark.api.version_cache import LoadedVersion

REF_TEMPLATE = "#/components/schemas/{model}"
RECORDS_TAG = "Decisions"
CHANGES_RECORDS = "This changes the real records, also when it is tried out here."


def describe_request(
    schema_name: str,
    *,
    csv: bool = False,
    query: bool = False,
    reasons: bool = False,
    offer: bool = False,
) -> dict[str, Any]:
    """Return the `openapi_extra` of a route that reads its own body, which FastAPI cannot see.

    `schema_name` names a type in `RequestSchemas`. `csv` says that a table is accepted too,
    `query` that the route takes a `ScoreQuery`, `reasons` that it gives reasons, and `offer`
    that it can make a counter-offer.
    """
    content: dict[str, Any] = {"application/json": {"schema": _reference(schema_name)}}
    if csv:
        content["text/csv"] = {"schema": {"type": "string"}}
    description: dict[str, Any] = {"requestBody": {"required": True, "content": content}}
    if query:
        description["parameters"] = score_query_parameters(with_reasons=reasons, with_offer=offer)
    return description


@lru_cache(maxsize=1)
def document(app: FastAPI, loaded: LoadedVersion, *, keyed: bool) -> bytes:
    """Return the OpenAPI document as JSON. `keyed` says whether callers need an API key."""
    spec = get_openapi(
        title="loanmark",
        version=package_version("loanmark"),
        description=f"The fields are those of {loaded.version.name}, the live version.",
        routes=app.routes,
    )
    schemas = spec["components"]["schemas"]
    schemas.update(_json_schemas([ProblemDetails, *loaded.schemas.documented_types()]))
    # FastAPI's own error bodies are never sent.
    schemas.pop("HTTPValidationError", None)
    schemas.pop("ValidationError", None)

    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            if method != "get" and RECORDS_TAG in operation["tags"]:
                operation["description"] = f"{CHANGES_RECORDS} {operation['description']}"
            _add_csv_example(operation, schemas)
            _add_error_responses(operation)
            _list_model_names(operation, list(loaded.version.models))
            if keyed and not is_public_path(path):
                operation["security"] = [{"key": []}]
    if keyed:
        spec["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return to_json(spec)


def _reference(schema_name: str) -> dict[str, str]:
    return {"$ref": REF_TEMPLATE.format(model=schema_name)}


def _json_schemas(types: list[Any]) -> dict[str, Any]:
    """Return, by name, the JSON schemas of these types and of the types inside them."""
    _, definitions = TypeAdapter.json_schemas(
        [(index, "validation", TypeAdapter(type_)) for index, type_ in enumerate(types)],
        ref_template=REF_TEMPLATE,
    )
    return definitions["$defs"]


def _add_error_responses(operation: dict[str, Any]) -> None:
    content = {PROBLEM_MEDIA_TYPE: {"schema": _reference(ProblemDetails.__name__)}}
    responses = operation["responses"]
    if "requestBody" in operation or "422" in responses:
        responses["422"] = {"description": "The input has faults.", "content": content}
    responses["4XX"] = {"description": "The request is refused.", "content": content}
    responses["5XX"] = {"description": "The service cannot answer now.", "content": content}


def _add_csv_example(operation: dict[str, Any], schemas: dict[str, Any]) -> None:
    """Give a route that takes a table the rows of its JSON example, as CSV."""
    content = operation.get("requestBody", {}).get("content", {})
    if "text/csv" in content:
        schema_name = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
        rows = schemas[schema_name]["examples"][0]["rows"]
        text = io.StringIO()
        writer = DictWriter(text, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        content["text/csv"]["example"] = text.getvalue()


def _list_model_names(operation: dict[str, Any], model_names: list[str]) -> None:
    """Give each parameter that names a model the version's models as its choices."""
    for parameter in operation.get("parameters", []):
        if parameter["name"] in ("model", "name"):
            parameter["schema"] = {"type": "string", "enum": model_names}
