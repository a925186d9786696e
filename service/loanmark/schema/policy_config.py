"""The `[policy]` table of the config: cut-offs or costs, and rules."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from loanmark.errors import listed, quoted
from loanmark.schema.section import Name, Names, Section

MAX_RULES = 200

CUTOFFS = {"approve_below", "decline_from"}
FLAT_SUMS = {"loss", "margin"}
SHARES = {"loss_share", "margin_share"}
# The keys that settle where the cut-offs lie.
PRICING = CUTOFFS | FLAT_SUMS | SHARES | {"refer_share"}


class Rule(Section):
    """A rule that declines or refers on one column's value, whatever the score."""

    decision: Literal["decline", "refer"]
    column: Name
    below: float | None = None
    above: float | None = None
    one_of: Names | None = Field(default=None, min_length=1)
    blank: Literal[True] | None = None
    reason: str = Field(min_length=1)
    code: Name | None = None

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        if sum(test is not None for test in (self.below, self.above, self.one_of, self.blank)) != 1:
            raise ValueError("needs exactly one of below, above, one_of and blank = true")
        return self

    @property
    def compares_numbers(self) -> bool:
        return self.below is not None or self.above is not None

    @property
    def condition(self) -> str:
        """The test in words, as in "Age is below 18"."""
        if self.below is not None:
            return f"{self.column} is below {self.below:.12g}"
        if self.above is not None:
            return f"{self.column} is above {self.above:.12g}"
        if self.one_of:
            which = "one of " if len(self.one_of) > 1 else ""
            return f"{self.column} is {which}{listed([quoted(value) for value in self.one_of])}"
        return f"{self.column} is blank"


class PolicyConfig(Section):
    """A policy as the lender states it: by costs or by cut-offs, with any rules.

    The costs are flat sums, or shares of the column `amount`.
    """

    loss: float | None = None
    margin: float | None = None
    refer_share: float | None = None
    approve_below: float | None = None
    decline_from: float | None = None
    amount: Name | None = None
    loss_share: float | None = None
    margin_share: float | None = None
    rules: list[Rule] = Field(default=[], max_length=MAX_RULES)

    @property
    def column_names(self) -> list[str]:
        """The columns that the amount and the rules name."""
        names = [self.amount, *(rule.column for rule in self.rules)]
        return list(dict.fromkeys(filter(None, names)))


def overridden(table: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """A policy's keys with `options` in place of those that they repeat or contradict."""
    replaced: set[str] = set()
    if CUTOFFS & options.keys():
        replaced |= FLAT_SUMS | {"refer_share"}
    if FLAT_SUMS & options.keys():
        replaced |= CUTOFFS | SHARES
    if SHARES & options.keys():
        replaced |= CUTOFFS | FLAT_SUMS
    if "refer_share" in options:
        replaced |= CUTOFFS
    return {key: value for key, value in table.items() if key not in replaced} | options
