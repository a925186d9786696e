"""Which columns are scored. Every guard looks at the training rows alone."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.scoring.manifest import LeftOut, Strength
from loanmark.tables import cells
from loanmark.tables.columns import Category, Columns, Number
from loanmark.tables.labels import Labels
from loanmark.tables.table import Block
from loanmark.training import guards, kinds, leaks
from loanmark.training.options import Findings, Options, flag

EXCLUDED = "excluded by name"


@dataclass(frozen=True)
class Selection:
    """`values` has every row of the block, held out or not."""

    columns: Columns
    values: Array
    left_out: list[LeftOut]
    protected: list[str]


def select(block: Block, training: Array, options: Options, findings: Findings) -> Selection:
    """The names in `options` are in the table's own spelling."""
    frame, forced = block.frame, {*options.keep, *options.features}
    names = [name for name in frame.columns if name != options.target]
    reasons: dict[str, str | None] = {}
    for name in names:
        if name in options.exclude:
            reasons[name] = EXCLUDED
        elif name not in forced:
            unlisted = "not in --features" if options.features else None
            dated = "the date that splits the rows" if name == options.date else None
            reasons[name] = dated or guards.by_name(name) or unlisted

    def judge(name: str, reason: str | None) -> None:
        if name not in forced:
            reasons[name] = reason
        elif reason:
            findings.notes.append(f"{name} is kept by name, but is {reason}.")

    open_names = [name for name in names if not reasons.get(name)]
    amounts = kinds.read_numbers(
        block, [name for name in open_names if name not in options.categorical], options, findings
    )
    for name in open_names:
        if name in amounts:
            reason = guards.by_numbers(name, amounts[name].values[training], block.lines[-1])
        else:
            reason = guards.by_text(frame[name].filter(training))
        judge(name, reason)
    scored = {name: own.values[training] for name, own in amounts.items() if not reasons.get(name)}
    for name, original in guards.copies(scored).items():
        judge(name, f"collinear: {original} in other units")

    features: list[Number | Category] = []
    for name in options.features or names:
        if reasons.get(name):
            continue
        if name in amounts:
            findings.questions += amounts[name].doubts
            features.append(kinds.number(name, amounts[name], training))
        else:
            features.append(kinds.category(frame[name].filter(training), options.missing))
        if guards.by_name(name) == guards.PROTECTED:
            findings.notes.append(
                f"{name} names a protected trait, and is scored because it is named."
            )
    left_out = [
        LeftOut(name=name, reason=reason) for name in names if (reason := reasons.get(name))
    ]
    columns = Columns(
        features=features,
        missing=list(options.missing),
        unscored=[options.target, *(column.name for column in left_out)],
        ids=[column.name for column in left_out if column.reason == guards.ID],
    )
    values = np.array([
        amounts[name].values if name in amounts else cells.coded(frame[name], columns.codes[name])
        for name in columns.names
    ])  # fmt: skip
    protected = [name for name in names if guards.by_name(name) == guards.PROTECTED]
    return Selection(columns, values, left_out, protected)


def screen(
    selection: Selection, block: Block, training: Array, classes: Array, labels: Labels,
    options: Options, findings: Findings,
) -> list[Strength]:  # fmt: skip
    """The columns by their strength. Asks about any that gives the outcome away."""
    strengths, giveaways, classes = [], {}, classes[training]
    for feature, column in zip(selection.columns.features, selection.values):
        values = column[training]
        auc = leaks.strength(feature, values, classes, len(labels.classes))
        strengths.append(Strength(name=feature.name, auc=auc))
        if labels.positive:
            marked = leaks.giveaway(leaks.markers(feature, values), classes, labels.classes)
            if isinstance(feature, Number):
                marked = marked or leaks.beyond_the_rest(values, classes, labels.classes)
            giveaways[feature.name] = marked or leaks.too_strong(feature.name, auc)
    # A column that is not scored is still a sign that the export was made after the outcome.
    for unscored in selection.left_out if labels.positive and not options.features else []:
        if unscored.reason != EXCLUDED:
            texts = block.frame[unscored.name].filter(training).cast(pl.String).fill_null("")
            blanks = list(cells.blank_spellings(options.missing))
            blank = texts.str.strip_chars().str.to_lowercase().is_in(blanks).to_numpy()
            giveaways[unscored.name] = leaks.giveaway(
                leaks.blank_markers(blank), classes, labels.classes
            )

    stopping = {}
    for name, how in giveaways.items():
        if how and name in {*options.keep, *options.features}:
            findings.notes.append(f"{name} is kept by name, but gives the outcome away: {how}.")
        elif how:
            stopping[name] = how
    if stopping:
        findings.questions.append(
            "These columns give the outcome away:\n"
            + "".join(f"   {name}: {how}\n" for name, how in stopping.items())
            + "   Use --keep for one that was known when the loan was made. "
            f"Otherwise add {flag('exclude', *stopping)}"
        )
    return sorted(strengths, key=lambda column: -column.auc)
