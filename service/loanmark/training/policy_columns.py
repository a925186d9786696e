"""The columns that only a policy needs, read from the training table so that it can be tested."""

from dataclasses import replace

import numpy as np

from loanmark.arrays import Array
from loanmark.readers import cells
from loanmark.readers.numbers import NumberReader
from loanmark.readers.table import Block
from loanmark.schema.config import Config
from loanmark.schema.inputs import CategoryInput, Input
from loanmark.schema.roles import Role
from loanmark.schema.text import canonical
from loanmark.scoring import policy_inputs
from loanmark.scoring.backtest import MIN_GROUP_ROWS
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.policy import Policy
from loanmark.scoring.version import Version
from loanmark.training.build_terms import MAX_LEVELS, typical_number
from loanmark.training.column_types import check_numbers, read_numbers
from loanmark.training.date_columns import read_dates
from loanmark.training.diagnostics import Diagnostics


def with_policy_columns(version: Version, policy: Policy) -> Version:
    """The newly trained version, whose past loans now have each column that `policy` names."""
    table, config = version.training_table, version.manifest.config
    past = version.past_loans() if table else None
    if table is None or config is None or past is None:
        return version
    policy = policy_inputs.in_version_spelling(policy, version.manifest)
    for name, wanted in policy_inputs.needed_types(policy).items():
        is_read = name in table.block.frame.columns and table.block.column(name).count() > 0
        if not is_read or name in (column.name for column in past.columns):
            continue
        block = replace(table.block, frame=table.block.frame[[name]]).take(table.past_rows)
        lists_values = any(rule.one_of for rule in policy.rules if rule.column == name)
        if not (wanted or lists_values) and read_numbers(block, config, NumberReader(None)):
            wanted = "number"
        if wanted is None:
            column, values = _read_categories(block, name, config, policy, version.manifest)
        else:
            column, values = _read_quantities(block, name, wanted, config, version)
        past = past.adding(column, values)
    if past is version.past_loans():
        return version
    return replace(version, past_loans=lambda: past, saved_files={})


def _read_quantities(
    block: Block, name: str, wanted: str, config: Config, version: Version
) -> tuple[Input, Array]:
    """A column of numbers or of dates. It is refused for the same faults as a scored one."""
    declared = config.column(name).model_copy(update={"type": "number", "role": Role.SCORED})
    decimal = config.decimal or version.manifest.model_inputs.decimal_mark
    config = config.model_copy(update={"columns": {name: declared}, "decimal": decimal})
    diagnostics = Diagnostics(config)
    read: tuple[Input, Array] | None
    if wanted == "date":
        read = read_dates(block, name, np.ones(len(block), bool), config, diagnostics)
    else:
        reader = NumberReader(decimal)
        numbers = read_numbers(block, config, reader)[name]
        check_numbers([numbers], reader, diagnostics)
        settled = {
            "label": declared.label,
            "typical": typical_number(numbers.known_values),
            "has_blanks": bool(np.isnan(numbers.values).any()),
        }
        read = numbers.column.model_copy(update=settled), numbers.values
    if read is None or diagnostics.questions:
        raise diagnostics.error()
    return read


def _read_categories(
    block: Block, name: str, config: Config, policy: Policy, manifest: Manifest
) -> tuple[Input, Array]:
    """A column of categories. They are published, so one that few loans have is not listed."""
    rules = [rule for rule in policy.rules if rule.column == name]
    named = {canonical(value) for rule in rules for value in rule.one_of or ()}
    blank_codes = policy_inputs.blank_codes(name, rules, manifest)
    plain = CategoryInput(
        name=name, has_blanks=True, typical="", categories=[], blank_codes=blank_codes
    )

    counts = cells.value_counts(block.column(name))
    known = [text for text in counts if canonical(text) in named or not np.isnan(plain.codes[text])]
    common = [text for text in known if counts[text] >= MIN_GROUP_ROWS]
    common = sorted(common, key=counts.__getitem__, reverse=True)[:MAX_LEVELS]
    typical = next((t for t in common if canonical(t) not in named), policy_inputs.OTHER_CATEGORY)
    described = CategoryInput(
        name=name,
        label=config.column(name).label,
        has_blanks=len(known) < len(counts),
        blank_codes=blank_codes,
        typical=typical,
        categories=list(dict.fromkeys([typical, *common])),
    )
    column = policy_inputs.with_rule_values(described, rules)
    return column, cells.coded(block.column(name), column.codes)
