"""A policy's rules, and the columns that they and the amount are read from."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.errors import LoanmarkError, quoted
from loanmark.features.terms import NumberTerm, Term, derive
from loanmark.schema.inputs import CategoryInput, DateInput, Input, Inputs, NumberInput
from loanmark.schema.numerals import numbers_among
from loanmark.schema.policy_config import Rule
from loanmark.schema.text import canonical
from loanmark.scoring.policy import APPROVE, DECISIONS, Policy

# The values of each column that a policy names, (rows,), coded as input values are.
PolicyValues = Mapping[str, Array]


class AppliedRule(TypedDict):
    """A rule that applied. `text` is its sentence for a letter, and `code` is its reason code."""

    decision: Literal["decline", "refer"]
    feature: str
    text: str
    code: str | None


class Check(NamedTuple):
    """A rule as a test on input values.

    It catches a value that is `below`, `above` or `among` these, or a blank if it `takes_blanks`.
    A value among the `codes` for unknown is never compared.
    """

    said: AppliedRule
    below: float | None = None
    above: float | None = None
    among: tuple[float, ...] = ()
    takes_blanks: bool = False
    codes: tuple[float, ...] = ()

    def catches(self, values: Array) -> Array:
        if self.takes_blanks:
            return (
                np.isnan(values) | np.isin(values, self.among) if self.among else np.isnan(values)
            )
        if self.among:
            return np.isin(values, self.among)
        is_caught = values > self.above if self.below is None else values < self.below
        return is_caught & ~np.isin(values, self.codes) if self.codes else is_caught


class Rulebook:
    """A policy's rules and its amount, ready for a version's input values.

    `checks` has one check for each rule, in order. Then comes one for each column whose blank would
    leave a rule unchecked, which refers.
    """

    def __init__(self, policy: Policy, inputs: Inputs, terms: Sequence[Term]) -> None:
        self._policy = policy
        self._inputs = inputs
        self._positions = {name: position for position, name in enumerate(inputs.names)}
        self._names = policy.as_config().column_names
        # Training may have found codes for unknown that the config does not name.
        self._found_codes = {t.name: t.codes.values() for t in terms if isinstance(t, NumberTerm)}
        self.checks = [
            _check(rule, self._column(rule.column), self._codes(rule.column))
            for rule in policy.rules
        ]
        for name in dict.fromkeys(rule.column for rule in policy.rules):
            if not any(rule.blank for rule in policy.rules if rule.column == name):
                self.checks.append(self._blank_check(name))
        decisions = [DECISIONS.index(check.said["decision"]) for check in self.checks]
        self._decisions = np.array(decisions, np.int8)[:, None]
        if policy.amount and not isinstance(self._column(policy.amount), NumberInput):
            raise LoanmarkError(f"{policy.amount} cannot be the amount: it is not read as numbers.")

    def values(self, input_values: Array) -> dict[str, Array]:
        """The values of the columns that the policy names."""
        return {name: self._values_of(name, input_values) for name in self._names}

    def caught(self, values: PolicyValues) -> Array:
        """True where a check catches a row, (checks, rows)."""
        return np.array([check.catches(values[check.said["feature"]]) for check in self.checks])

    def strictest(self, caught: Array) -> Array:
        """Each row's strictest decision among the checks that caught it."""
        return np.maximum.reduce(caught * self._decisions, axis=0, initial=APPROVE)

    def amounts(self, values: PolicyValues) -> Array | None:
        """Each loan's size, if the policy names it. One that is unknown or negative is NaN."""
        name = self._policy.amount
        if name is None:
            return None
        amounts = self._column(name).without_codes(values[name])
        return np.where(amounts >= 0, amounts, np.nan)

    def _column(self, name: str) -> Input:
        """The input of that name. A derived column is described as an input of numbers."""
        derived = self._policy.derived.get(name)
        if derived:
            return NumberInput(name=name, label=derived.label, typical=0, has_blanks=True)
        return self._inputs.columns[self._positions[name]]

    def _codes(self, name: str) -> tuple[float, ...]:
        """The values of a column's codes for unknown."""
        codes = [*self._column(name).unknown_values, *self._found_codes.get(name, ())]
        return tuple(dict.fromkeys(codes))

    def _values_of(self, name: str, input_values: Array) -> Array:
        derived = self._policy.derived.get(name)
        if derived is None:
            return input_values[self._positions[name]]
        sources = [self._positions[source] for source in derived.inputs]
        return derive(derived.formula, self._inputs.columns, sources, input_values)

    def _blank_check(self, name: str) -> Check:
        """The check for a blank. A code for unknown is one too, unless a rule names that code."""
        column = self._column(name)
        named = {v for check in self.checks if check.said["feature"] == name for v in check.among}
        said: AppliedRule = {
            "decision": "refer",
            "feature": name,
            "text": f"{column.label or name} is missing, so a rule could not be checked",
            "code": None,
        }
        codes = tuple(code for code in self._codes(name) if code not in named)
        return Check(said, among=codes, takes_blanks=True)


def _check(rule: Rule, column: Input, codes: tuple[float, ...]) -> Check:
    said: AppliedRule = {
        "decision": rule.decision,
        "feature": rule.column,
        "text": rule.reason,
        "code": rule.code,
    }
    if rule.blank:
        return Check(said, among=codes, takes_blanks=True)
    if isinstance(column, DateInput):
        raise _refusal(rule, "it holds dates. Name a column derived by years_between")
    if rule.one_of:
        return Check(said, among=tuple(_input_value(text, rule, column) for text in rule.one_of))
    if isinstance(column, CategoryInput):
        raise _refusal(rule, "it is read as categories. List them in one_of")
    return Check(said, below=rule.below, above=rule.above, codes=codes)


def _input_value(text: str, rule: Rule, column: NumberInput | CategoryInput) -> float:
    if isinstance(column, CategoryInput):
        value = column.codes[text]
    elif canonical(text) in column.blanks:
        value = np.nan
    elif canonical(text) in column.word_codes:
        value = column.word_codes[canonical(text)]
    elif numbers_among([text]):
        (value,) = numbers_among([text])
    else:
        raise _refusal(rule, f"it holds numbers, and {quoted(text)} is none")
    if np.isnan(value):
        raise _refusal(rule, f"{quoted(text)} is read as a blank there. Use blank = true")
    return value


def _refusal(rule: Rule, cause: str) -> LoanmarkError:
    return LoanmarkError(f"The rule that {rule.condition} cannot apply to that column: {cause}.")
