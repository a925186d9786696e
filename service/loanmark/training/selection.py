"""Which columns are scored. Every guard looks at the training rows alone."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import Option
from loanmark.features.terms import NumberTerm, Term, Terms
from loanmark.readers import cells
from loanmark.readers.numbers import NumberReader, blank_spellings
from loanmark.readers.table import Block
from loanmark.schema.config import Config
from loanmark.schema.inputs import Input, Inputs
from loanmark.schema.labels import Labels
from loanmark.schema.roles import LeftOut, Role
from loanmark.scoring.manifest import Strength
from loanmark.training import column_types, guards, leaks
from loanmark.training.diagnostics import Diagnostics

EXCLUDED = guards.ignored("excluded by name")


@dataclass(frozen=True)
class Selection:
    """`input_values` has every row of the block, held out or not."""

    inputs: Inputs
    terms: Terms
    input_values: Array
    left_out: list[LeftOut]
    protected: list[str]


def select(
    block: Block, training: Array, config: Config, reader: NumberReader, diagnostics: Diagnostics
) -> Selection:
    """The names in `config` are in the table's own spelling."""
    frame, forced = block.frame, {*config.keep, *config.features}
    names = [name for name in frame.columns if name != config.target]
    reasons: dict[str, guards.Verdict | None] = {}
    for name in names:
        if name in config.exclude:
            reasons[name] = EXCLUDED
        elif name not in forced:
            unlisted = guards.ignored("not among the features named") if config.features else None
            dated = guards.ignored("the date that splits the rows") if name == config.date else None
            reasons[name] = dated or guards.by_name(name) or unlisted

    def judge(name: str, reason: guards.Verdict | None) -> None:
        if name not in forced:
            reasons[name] = reason
        elif reason:
            diagnostics.note(f"{name} is kept by name, but is {reason.reason}.")

    open_names = [name for name in names if not reasons.get(name)]
    amounts = column_types.read_numbers(
        block,
        [name for name in open_names if name not in config.categorical],
        config,
        reader,
        diagnostics.notes,
    )
    for name in open_names:
        if name in amounts:
            reason = guards.by_numbers(name, amounts[name].values[training], block.lines[-1])
        else:
            reason = guards.by_text(name, block.column(name).filter(training))
        judge(name, reason)
    scored = {name: own.values[training] for name, own in amounts.items() if not reasons.get(name)}
    for name, original in guards.copies(scored).items():
        judge(name, guards.ignored(f"collinear: {original} in other units"))

    columns: list[Input] = []
    terms: list[Term] = []
    for name in config.features or names:
        if reasons.get(name):
            continue
        if name in amounts:
            columns.append(column_types.number_input(amounts[name], training))
            terms.append(
                column_types.number_term(
                    name, [name], amounts[name].values[training], amounts[name].unit
                )
            )
        else:
            column = column_types.category_input(
                name, block.column(name).filter(training), config.missing
            )
            columns.append(column)
            terms.append(column_types.category_term(column))
            if name not in config.categorical and column_types.look_like_bands(column.categories):
                diagnostics.note(
                    f"{name} looks like ordered bands, but is read as unordered categories."
                )
        if guards.by_name(name) == guards.PROTECTED:
            diagnostics.note(f"{name} names a protected trait, and is scored because it is named.")
    used = [amounts[column.name] for column in columns if column.name in amounts]
    column_types.check_numbers(used, reader, diagnostics)
    left_out = [
        LeftOut(name=name, role=reason.role, reason=reason.reason)
        for name in names
        if (reason := reasons.get(name))
    ]
    inputs = Inputs(
        columns=columns,
        missing_codes=list(config.missing),
        ignored=[config.target, *(column.name for column in left_out)],
        ids=[column.name for column in left_out if column.role is Role.ID],
    )
    values = np.array(
        [
            amounts[name].values
            if name in amounts
            else cells.coded(block.column(name), inputs.codes[name])
            for name in inputs.names
        ]
    )
    protected = [name for name in names if guards.by_name(name) == guards.PROTECTED]
    return Selection(inputs, Terms(terms, inputs), values, left_out, protected)


def screen(
    selection: Selection,
    block: Block,
    training: Array,
    classes: Array,
    labels: Labels,
    config: Config,
    diagnostics: Diagnostics,
) -> list[Strength]:
    """The columns by their strength. Asks about any that gives the outcome away."""
    strengths, giveaways, classes = [], {}, classes[training]
    for feature, column in zip(selection.terms, selection.terms.evaluate(selection.input_values)):
        values = column[training]
        auc = leaks.strength(feature, values, classes, len(labels.classes))
        strengths.append(Strength(name=feature.name, auc=auc))
        if labels.positive:
            marked = leaks.giveaway(leaks.markers(feature, values), classes, labels.classes)
            if isinstance(feature, NumberTerm):
                marked = marked or leaks.beyond_the_rest(values, classes, labels.classes)
            giveaways[feature.name] = marked or leaks.too_strong(feature.name, auc)
    # A column that is not scored is still a sign that the export was made after the outcome.
    for unscored in selection.left_out if labels.positive and not config.features else []:
        if unscored.name not in config.exclude:
            texts = block.column(unscored.name).filter(training).cast(pl.String).fill_null("")
            blanks = list(blank_spellings(config.missing))
            blank = texts.str.strip_chars().str.to_lowercase().is_in(blanks).to_numpy()
            giveaways[unscored.name] = leaks.giveaway(
                leaks.blank_markers(blank), classes, labels.classes
            )

    stopping = {}
    for name, how in giveaways.items():
        if how and name in {*config.keep, *config.features}:
            diagnostics.note(f"{name} is kept by name, but gives the outcome away: {how}.")
        elif how:
            stopping[name] = how
    if stopping:
        diagnostics.ask(
            "These columns give the outcome away:\n"
            + "".join(f"   {name}: {how}\n" for name, how in stopping.items())
            + "   Use ",
            Option("keep"),
            " for one that was known when the loan was made. Otherwise add ",
            Option("exclude", list(stopping)),
        )
    return sorted(strengths, key=lambda column: -column.auc)
