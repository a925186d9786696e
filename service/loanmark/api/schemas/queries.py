"""The query parameters of the scoring routes, and the dates that other queries take."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from loanmark.errors import Fault, InputError
from loanmark.schema.numerals import Mark
from loanmark.scoring.reasons import DEFAULT_REASONS

DECIMAL_DESCRIPTION = "The decimal mark of numbers sent as text, where it is in doubt."


class ScoreQuery(BaseModel, frozen=True):
    """The query of the routes that predict and evaluate."""

    model: str | None = Field(None, description="By default, the version's default model.")
    version: str | None = Field(None, description="By default, the live version.")
    threshold: float | None = Field(
        None, ge=0, le=1, description="Predict the positive class above this probability."
    )
    decimal: Mark | None = Field(None, description=DECIMAL_DESCRIPTION)
    reasons: int = Field(DEFAULT_REASONS, ge=0, le=2000, description="The most reasons to give.")
    offer: bool = Field(
        False, description="On a refer or decline, add the largest smaller amount to be approved."
    )


class VersionsQuery(BaseModel, frozen=True):
    """The query of the route that compares two versions."""

    version: str | None = Field(None, description="The one to evaluate; by default, the live one.")
    against: str | None = Field(None, description="Its rival; by default, the live one.")
    decimal: Mark | None = Field(None, description=DECIMAL_DESCRIPTION)


Query = TypeVar("Query", bound=BaseModel)


@lru_cache(maxsize=256)
def parse_score_query(query_string: bytes) -> ScoreQuery:
    return parse_query(ScoreQuery, query_string)


def parse_query(query_type: type[Query], query_string: bytes) -> Query:
    """Parse a query, whose names `check_query_names` has passed."""
    parameters = dict(parse_qsl(query_string.decode("latin-1"), keep_blank_values=True))
    try:
        return query_type.model_validate(parameters)
    except ValidationError as error:
        faults = [Fault(detail["msg"], field=str(detail["loc"][0])) for detail in error.errors()]
        raise InputError(*faults) from None


def score_query_parameters(*, with_reasons: bool, with_offer: bool) -> list[dict[str, Any]]:
    """Return the fields of `ScoreQuery` as OpenAPI parameters."""
    is_taken = {"reasons": with_reasons, "offer": with_offer}
    return [each for each in query_parameters(ScoreQuery) if is_taken.get(each["name"], True)]


def query_parameters(query_type: type[BaseModel]) -> list[dict[str, Any]]:
    """Return the fields of a query as OpenAPI parameters."""
    parameters = []
    for name, schema in query_type.model_json_schema()["properties"].items():
        description = schema.pop("description")
        if "anyOf" in schema:  # a query cannot hold null, so only the other type is shown
            schema = schema["anyOf"][0]
        parameters.append(
            {"name": name, "in": "query", "description": description, "schema": schema}
        )
    return parameters


def _require_iso_date(text: str) -> str:
    """Refuse what does not begin like a date: pydantic would read a year as seconds since 1970."""
    if not re.match(r"(19|[2-8]\d)\d\d-", text):
        raise ValueError("give a date such as 2020-01-31, with a time if you like")
    return text


IsoDatetime = Annotated[datetime, BeforeValidator(_require_iso_date)]
