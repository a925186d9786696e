"""The rows that training can use: those that are sound, and have an outcome."""

from dataclasses import replace

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import Fault, InputError, LoanmarkError, listed, quoted
from loanmark.readers import cells
from loanmark.readers.table import Block, Table, concatenate
from loanmark.schema.config import Config
from loanmark.schema.labels import Labels
from loanmark.schema.roles import Role
from loanmark.schema.text import canonical
from loanmark.training.diagnostics import Diagnostics
from loanmark.training.target import amounts_among_labels

MAX_DAMAGED_SHARE = 0.05


def sound_rows(table: Table, config: Config, diagnostics: Diagnostics) -> Block:
    """Every sound row. A few damaged ones are left out and named; more stop the training."""
    target = config.target
    # An ignored column need not be readable, unless the policy or a derived column needs it. It is
    # still read where it can be, since the live version may score it.
    used = [target, config.date, *(config.policy.column_names if config.policy else ())]
    used += [source for column in config.columns.values() for source in column.sources]
    ignored = set(map(canonical, config.with_role(Role.IGNORED))) - set(map(canonical, used))
    needed = [n for n in table.names if canonical(n) not in ignored or table.is_readable(n)]
    blocks = [block.without_empty_rows() for block in table.blocks(needed)]
    diagnostics.notes += table.notes
    if not any(map(len, blocks)):
        raise InputError(*table.damaged or [Fault("The table has a header and no rows.")])
    block = concatenate(blocks)
    unread = pl.repeat(None, len(block), dtype=pl.String, eager=True)
    columns = {name: block.frame.get_column(name, default=unread) for name in table.names}
    block = replace(block, frame=pl.DataFrame(columns))
    shifted = amounts_among_labels(block.column(target))
    if len(shifted):
        problem = "an amount stands among the labels, so its cells are in the wrong columns"
        table.damaged += [block.fault(problem, target, row) for row in shifted]
        block = block.take(np.delete(np.arange(len(block)), shifted))
    if not table.damaged:
        return block

    first, *others = sorted(table.damaged, key=lambda fault: fault.line or 0)
    which = f"{len(table.damaged):,}. The first is {first}."
    if others:
        lines = [fault.line or fault.row for fault in others]
        which += f" The others are on lines {listed(lines, 200)}."
    if len(table.damaged) > max(1, MAX_DAMAGED_SHARE * (len(block) + len(table.damaged))):
        raise LoanmarkError(
            f"Too many rows are damaged to leave out: {which} "
            "Export the table again, with its text in quotation marks."
        )
    diagnostics.note(f"Damaged rows left out: {which}")
    return block


def labelled_rows(block: Block, classes: Array, labels: Labels, diagnostics: Diagnostics) -> Block:
    """The rows that have an outcome. A note counts the others."""
    if (classes >= 0).all():
        return block
    unlabelled = block.take(np.flatnonzero(classes < 0))
    counts = cells.value_counts(unlabelled.column(labels.target))
    shown = [f"{quoted(label) if label else 'blank'} ({rows:,})" for label, rows in counts.items()]
    note = f"Rows left out for having no outcome: {len(unlabelled):,}. They are {listed(shown)}."
    totals = cells.total_rows(unlabelled)
    if len(totals):
        note += f" Some look like subtotals: {unlabelled.describe_rows(totals)}."
    diagnostics.note(note)
    return block.take(np.flatnonzero(classes >= 0))
