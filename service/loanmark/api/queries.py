"""The query of the scoring routes."""

from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl

from pydantic import BaseModel, Field, ValidationError

from loanmark.errors import Fault, InputError
from loanmark.scoring.answers import DEFAULT_REASONS


class Query(BaseModel, frozen=True):
    model: str | None = Field(None, description="By default, the version's default model.")
    version: str | None = Field(None, description="By default, the live version.")
    threshold: float | None = Field(
        None, ge=0, le=1, description="Predict the positive class above this probability."
    )
    reasons: int = Field(DEFAULT_REASONS, ge=0, le=2000, description="The most reasons to give.")


@lru_cache(maxsize=256)
def parse(text: bytes) -> Query:
    """An unknown name is refused, since ignoring it could answer another question."""
    given = dict(parse_qsl(text.decode("latin-1"), keep_blank_values=True))
    if unknown := sorted(given.keys() - Query.model_fields.keys()):
        known = ", ".join(Query.model_fields)
        raise InputError(Fault(f"is not among the parameters: {known}", unknown[0][:200]))
    try:
        return Query.model_validate(given)
    except ValidationError as error:
        raise InputError(*(Fault(e["msg"], str(e["loc"][0])) for e in error.errors())) from None


def documented(*, reasons: bool) -> list[dict[str, Any]]:
    parameters = []
    for name, schema in Query.model_json_schema()["properties"].items():
        if reasons or name != "reasons":
            about = {"name": name, "in": "query", "description": schema.pop("description")}
            parameters.append(about | {"schema": schema.get("anyOf", [schema])[0]})
    return parameters
