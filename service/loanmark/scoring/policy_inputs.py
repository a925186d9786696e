"""The columns that a policy names, matched to a version's, and the inputs that they add."""

from collections.abc import Iterable, Sequence
from typing import Any

from loanmark.errors import LoanmarkError
from loanmark.schema.inputs import UNSEEN, CategoryInput, DateInput, Input, Inputs, NumberInput
from loanmark.schema.policy_config import Rule
from loanmark.schema.text import canonical, tidy
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.policy import Derived, Policy

# What the example applicant has in a column of which nothing is known but a rule's values.
OTHER_CATEGORY = "other"


def known_names(manifest: Manifest) -> list[str]:
    """Every column of the training table, and the derived ones."""
    configured = manifest.config.columns if manifest.config else {}
    inputs = manifest.model_inputs
    return list(dict.fromkeys([*inputs.names, *inputs.ignored, *configured]))


def in_version_spelling(policy: Policy, manifest: Manifest) -> Policy:
    """The policy with each name as training spelled it, and with its derived columns."""
    spelling = {canonical(name): name for name in known_names(manifest)}

    def spelled(name: str) -> str:
        return spelling.setdefault(canonical(name), name)

    rules = [rule.model_copy(update={"column": spelled(rule.column)}) for rule in policy.rules]
    amount = policy.amount and spelled(policy.amount)
    derived = {spelled(name): column for name, column in policy.derived.items()}
    policy = policy.model_copy(update={"rules": rules, "amount": amount})
    names = policy.as_config().column_names
    if manifest.labels.target in names:
        raise LoanmarkError(f"{manifest.labels.target} is the target, so a policy cannot use it.")

    for name, column in (manifest.config.columns if manifest.config else {}).items():
        if column.formula:
            derived[name] = Derived(
                formula=column.formula, inputs=column.sources, label=column.label
            )
    derived = {
        name: column.model_copy(update={"inputs": list(map(spelled, column.inputs))})
        for name, column in derived.items()
        if name in names and name not in manifest.model_inputs.names
    }
    if amount in derived:
        raise LoanmarkError(f"{amount} is derived, so it cannot be the amount.")
    return policy.model_copy(update={"derived": derived})


def needed_types(policy: Policy) -> dict[str, str | None]:
    """Each input that the policy needs, with the type that it must have, if it must have one."""
    types: dict[str, str | None] = {}
    for rule in policy.rules:
        for name in policy.inputs_of(rule.column):
            types.setdefault(name, None)
        if rule.compares_numbers and rule.column in types:
            types[rule.column] = "number"
    for derived in policy.derived.values():
        types |= dict.fromkeys(derived.inputs, "number" if derived.formula == "ratio" else "date")
    if policy.amount:
        types[policy.amount] = "number"
    return types


def inputs_with(policy: Policy, manifest: Manifest, known: Iterable[Input]) -> Inputs:
    """The model's inputs, followed by the others that the policy needs.

    Those are taken from the first of the `known` inputs that suits, or else made up from the rules.
    """
    columns = {column.name: column for column in manifest.model_inputs.columns}
    known = list(known)
    for name, wanted in needed_types(policy).items():
        rules = [rule for rule in policy.rules if rule.column == name]
        suitable = (c for c in known if c.name == name and wanted in (None, c.type))
        column = columns.get(name) or next(suitable, None)
        column = column or _new_input(name, wanted, rules, manifest)
        columns[name] = with_rule_values(column, rules) if column.type == "category" else column
    return manifest.inputs.with_columns(columns.values())


def with_rule_values(column: CategoryInput, rules: Sequence[Rule]) -> CategoryInput:
    """The input with a category for each value that a rule names, so that it can be told apart."""
    values = [tidy(value) for rule in rules for value in rule.one_of or ()]
    added = {canonical(value): value for value in values if column.codes[value] == UNSEEN}
    categories = [*column.categories, *added.values()]
    return CategoryInput(**column.model_dump(exclude={"categories"}), categories=categories)


def blank_codes(name: str, rules: Sequence[Rule], manifest: Manifest) -> list[str]:
    """The codes for unknown in a column that is not scored, but for those that a rule lists."""
    config = manifest.config
    if config:
        codes = [*config.missing, *config.column(name).missing]
    else:  # format 1 gave every column the same codes
        codes = manifest.model_inputs.columns[0].blank_codes
    listed = {canonical(value) for rule in rules for value in rule.one_of or ()}
    return [code for code in codes if canonical(code) not in listed]


def _new_input(name: str, wanted: str | None, rules: Sequence[Rule], manifest: Manifest) -> Input:
    """An input whose past values are not at hand, read as training would have read it."""
    described: dict[str, Any] = {
        "name": name,
        "label": manifest.config.column(name).label if manifest.config else None,
        "has_blanks": False,
        "blank_codes": blank_codes(name, rules, manifest),
    }
    if wanted == "date":
        return DateInput(**described, typical="2000-01-01", pattern="%Y-%m-%d")
    if wanted == "number":
        for column in manifest.unscored_numbers:
            if column.name == name:
                described |= {"unit": column.unit, "decimal_mark": column.decimal_mark}
        lower_bounds = [rule.below for rule in rules if rule.below is not None]
        upper_bounds = [rule.above for rule in rules if rule.above is not None]
        typical = max(lower_bounds, default=min(upper_bounds, default=1))
        return NumberInput(**described, typical=typical)
    return CategoryInput(**described, typical=OTHER_CATEGORY, categories=[OTHER_CATEGORY])
