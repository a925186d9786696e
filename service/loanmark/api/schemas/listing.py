"""The query parameters of the list of decisions."""

from pydantic import BaseModel, Field

from loanmark.api.schemas.queries import IsoDatetime
from loanmark.errors import Fault, InputError
from loanmark.records.record import milliseconds
from loanmark.records.search import DecisionKind, Filters

DEFAULT_LIMIT = 50
MAX_LIMIT = 1000


class ListQuery(BaseModel, extra="forbid"):
    """The filters and the page of a list of decisions."""

    decision: DecisionKind | None = Field(
        None, description="The recorded decision, whatever a review made of it."
    )
    reviewed: bool | None = Field(None, description="Whether the decision has a review.")
    version: str | None = Field(
        None, pattern=r"^[^\x00]+$", description="The name of the version that decided."
    )
    since: IsoDatetime | None = Field(None, description="From this date or time on, in UTC.")
    until: IsoDatetime | None = Field(None, description="Up to, and not including, this one.")
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_LIMIT, description="The most on one page.")
    cursor: str | None = Field(None, description="The `next` of the page before.")

    def filters(self) -> Filters:
        """Return the filters, or refuse a period that ends before it begins."""
        if self.since and self.until and milliseconds(self.since) >= milliseconds(self.until):
            raise InputError(Fault("must be later than since", "until"))
        return Filters(self.decision, self.reviewed, self.version, self.since, self.until)
