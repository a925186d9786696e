"""A version with another policy, and what that policy does on the past loans."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from loanmark.arrays import Array
from loanmark.errors import ConflictError, Option, suggestion
from loanmark.features.terms import Term
from loanmark.schema.inputs import CategoryInput, Input, Inputs
from loanmark.schema.roles import Role
from loanmark.scoring import policy_inputs, rule_results
from loanmark.scoring.backtest import Backtest, outcomes_by_group, strategy
from loanmark.scoring.cutoff_curve import cutoff_curve
from loanmark.scoring.manifest import Manifest, now
from loanmark.scoring.past_loans import PastLoans
from loanmark.scoring.policy import Policy
from loanmark.scoring.policy_results import policy_results
from loanmark.scoring.rule_results import RuleResults
from loanmark.scoring.rules import Rulebook
from loanmark.scoring.version import Version


def with_policy(version: Version, policy: Policy | None, like: Sequence[Input] = ()) -> Version:
    """A new, unsaved version with the same models and this policy.

    A column that only the policy needs, and that training did not read, is read `like` these.
    """
    manifest, default = version.manifest, version.manifest.default_model
    backtests = [version.require_backtest(), *filter(None, [version.held_out_backtest])]
    if policy and not version.models[default].is_additive:
        raise ConflictError(
            f"The default model, {default}, gives no reasons, and every refer and decline "
            "needs one. Train with ",
            Option("default_model", "logistic"),
            " or lda.",
        )

    inputs = manifest.inputs.with_columns(manifest.model_inputs.columns)
    results: list[RuleResults] = []
    notes: list[str] = []
    if policy and policy.as_config().column_names:
        policy = policy_inputs.in_version_spelling(policy, manifest)
        past = version.past_loans()
        known = [*(past.columns if past else ()), *like, *manifest.inputs.columns]
        inputs = policy_inputs.inputs_with(policy, manifest, known)
        Rulebook(policy, inputs, manifest.terms)  # refuses a rule that does not suit its column
        kept = _kept_values(past, inputs, manifest)
        backtests, results = _tested(policy, inputs, manifest.terms, kept, backtests)
        notes = list(_notes(policy, inputs, kept, manifest))

    out_of_fold, held_out = backtests[0], backtests[1] if len(backtests) > 1 else None
    changes = {
        "created": now(),
        "identity": "",
        "policy": policy,
        "policy_notes": notes,
        "policy_results": policy_results(out_of_fold, held_out, policy),
        "rule_results": results,
        "strategy": strategy(out_of_fold, held_out, policy),
        "cutoff_curve": cutoff_curve(out_of_fold, held_out, policy),
        "groups": outcomes_by_group(out_of_fold, policy),
    }
    return replace(
        version, name="", manifest=manifest.with_inputs(inputs).model_copy(update=changes)
    )


def _kept_values(past: PastLoans | None, inputs: Inputs, manifest: Manifest) -> dict[str, Array]:
    """The past loans' values of each input that has them."""
    if past is None:
        return {}
    kept = {}
    for column in inputs.columns:
        is_scored = column.name in manifest.model_inputs.names
        values = past.values_of(column, is_scored=is_scored)
        if values is not None:
            kept[column.name] = values
    return kept


def _tested(
    policy: Policy,
    inputs: Inputs,
    terms: Sequence[Term],
    kept: dict[str, Array],
    backtests: list[Backtest],
) -> tuple[list[Backtest], list[RuleResults]]:
    """The backtests under the rules and amounts that can be tested, and each rule's results."""
    testable = policy.restricted_to(kept)
    kept_inputs = Inputs(columns=[column for column in inputs.columns if column.name in kept])
    rulebook = Rulebook(testable, kept_inputs, terms)
    values = rulebook.values(np.array(list(kept.values())))
    caught = rulebook.caught(values)
    defaulted = np.concatenate([backtest.defaulted for backtest in backtests])

    results = []
    for rule in policy.rules:
        if rule in testable.rules:
            is_caught, is_blank = caught[testable.rules.index(rule)], np.isnan(values[rule.column])
            results.append(rule_results.tested(rule, is_caught, is_blank, defaulted))
        else:
            results.append(rule_results.untested(rule))

    by_rules = rulebook.strictest(caught) if testable.rules else None
    amounts = rulebook.amounts(values)
    out_of_fold_rows = len(backtests[0].risk)
    return [
        replace(
            backtest,
            by_rules=None if by_rules is None else by_rules[rows],
            amounts=None if amounts is None else np.nan_to_num(amounts[rows]),
        )
        for backtest, rows in zip(backtests, (np.s_[:out_of_fold_rows], np.s_[out_of_fold_rows:]))
    ], results


def _notes(
    policy: Policy, inputs: Inputs, kept: dict[str, Array], manifest: Manifest
) -> Iterator[str]:
    """What a lender should know about the columns that the policy names."""
    table_names = policy_inputs.known_names(manifest)
    protected = {column.name for column in manifest.left_out if column.role is Role.PROTECTED}
    for name in policy_inputs.needed_types(policy):
        if name not in manifest.model_inputs.names:
            yield f"Callers must send {name}, which only the policy uses."
        if name in protected:
            yield f"{name} is a protected trait, and the policy decides on it."
        if name not in table_names:
            yield (
                f"The training table has no column {name}, so what the policy does with it could "
                f"not be tested, and is in none of its figures.{suggestion(name, table_names)}"
            )
        elif name not in kept:
            yield (
                f"This version did not keep the past loans' {name}, so what the policy does with "
                "it could not be tested, and is in none of its figures. To test it, train with "
                "this policy in the config."
            )
    for column in inputs.columns:
        if isinstance(column, CategoryInput):
            yield from _absent_values(policy, column, kept.get(column.name), manifest)


def _absent_values(
    policy: Policy, column: CategoryInput, values: Array | None, manifest: Manifest
) -> Iterator[str]:
    """A note for each value that a rule lists and no past loan has, since it may be misspelt."""
    if values is not None:
        present = [column.categories[int(code)] for code in np.unique(values[values >= 0])]
    else:
        scored = [c for c in manifest.model_inputs.columns if c.name == column.name]
        if not (scored and isinstance(scored[0], CategoryInput)):
            return
        present = scored[0].categories
    rules = [rule for rule in policy.rules if rule.column == column.name]
    for value in dict.fromkeys(value for rule in rules for value in rule.one_of or ()):
        if column.categories[int(column.codes[value])] not in present:
            yield f'No training row has "{value}" in {column.name}.{suggestion(value, present)}'
