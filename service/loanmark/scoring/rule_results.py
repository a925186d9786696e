"""How many past loans each rule would have caught."""

from typing import Literal

from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.schema.policy_config import Rule


class RuleResults(TypedDict):
    """One rule on the past loans, held out or not. The counts are null if it could not be tested.

    `rows` were tested, the rule `caught` some, and `defaults` of those defaulted. `unchecked` rows
    had a blank in its column. They count rows, whatever their weights.
    """

    decision: Literal["decline", "refer"]
    feature: str
    condition: str
    text: str
    code: str | None
    rows: int | None
    caught: int | None
    defaults: int | None
    unchecked: int | None


def untested(rule: Rule) -> RuleResults:
    return {
        "decision": rule.decision,
        "feature": rule.column,
        "condition": rule.condition,
        "text": rule.reason,
        "code": rule.code,
        "rows": None,
        "caught": None,
        "defaults": None,
        "unchecked": None,
    }


def tested(rule: Rule, is_caught: Array, is_blank: Array, defaulted: Array) -> RuleResults:
    results = untested(rule)
    results["rows"] = len(defaulted)
    results["caught"] = int(is_caught.sum())
    results["defaults"] = int((is_caught & defaulted).sum())
    results["unchecked"] = int((is_blank & ~is_caught).sum())
    return results
