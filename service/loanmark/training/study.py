"""A raw export, made ready to fit. Or one message with all that has to be decided."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import Fault, InputError, LoanmarkError, listed, quoted
from loanmark.scoring.manifest import Data, Strength
from loanmark.tables import cells
from loanmark.tables.labels import Labels
from loanmark.tables.reader import open_table
from loanmark.tables.standard import terms_of
from loanmark.tables.table import Block, Table
from loanmark.tables.text import fold
from loanmark.training import kinds, selection, split, target
from loanmark.training.options import Findings, Options

MOST_DAMAGED = 0.05
MOST_TERMS = 3000


@dataclass(frozen=True)
class Study:
    """The labelled rows: as they were read, as typed values, and whether each is for training."""

    block: Block
    selection: selection.Selection
    classes: Array
    training: Array
    labels: Labels
    data: Data
    strongest: list[Strength]
    notes: list[str]


def prepare(path: Path, options: Options) -> Study:
    findings = Findings()
    with open_table(path, [options.target, *options.features], options.encoding) as table:
        options = _in_own_spelling(options, table, findings)
        block = _whole(table, options, findings)
    rows = len(block.lines)
    labels = target.settle(block.frame[options.target], options, findings)
    if labels is None:
        selection.select(block, np.ones(rows, bool), options, findings)
        findings.stop_if_undecided()
    assert labels is not None
    classes = cells.labelled(block, options.target, labels)
    if (classes < 0).any():
        findings.notes.append(_unlabelled(block.frame[options.target].filter(classes < 0)))
        block, classes = block.take(np.flatnonzero(classes >= 0)), classes[classes >= 0]

    held, how = None, "stratified" if options.test_size else "none"
    if options.date and options.test_size:
        held, how = (
            split.latest(block, options.date, options, findings),
            f"latest by {options.date}",
        )
    training = ~(
        split.stratified(classes, options.test_size, options.seed) if held is None else held
    )
    counts = np.bincount(classes[training], minlength=len(labels.classes))
    if counts.min() < 3 or counts.sum() < options.folds:
        findings.questions.append(
            f"Too few rows of {quoted(labels.classes[counts.argmin()])} are left for training: "
            f"{counts.min()}. Add rows, or give a smaller --test-size or --folds."
        )
        findings.stop_if_undecided()
    if counts.min() < 30:
        findings.notes.append(
            f"Only {counts.min()} training rows are {quoted(labels.classes[counts.argmin()])}, "
            "so every figure is rough."
        )
    chosen = selection.select(block, training, options, findings)
    strongest = selection.screen(chosen, block, training, classes, labels, options, findings)
    _check_fit(chosen, labels, int(counts.sum()), options, findings)
    findings.stop_if_undecided()
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    data = Data(
        file=path.name,
        sha256=digest,
        rows=rows + len(table.damaged),
        damaged_rows=len(table.damaged),
        unlabelled_rows=rows - len(classes),
        training_rows=int(training.sum()),
        test_rows=int((~training).sum()),
        class_rows=counts.tolist(),
        split=how,
        folds=options.folds,
        seed=options.seed,
    )
    return Study(block, chosen, classes, training, labels, data, strongest, findings.notes)


def _in_own_spelling(options: Options, table: Table, findings: Findings) -> Options:
    own = {fold(name) for name in table.names}

    def find(option: str) -> list[str]:
        asked, found = list(getattr(options, option)), []
        while asked:
            # The command line splits at commas, which a name may also hold.
            runs = (n for n in range(len(asked), 1, -1) if fold(",".join(asked[:n])) in own)
            length = next(runs, 1)
            name, asked = ",".join(asked[:length]), asked[length:]
            try:
                found += table.find([name])
            except InputError as error:
                findings.questions.append(f"--{option}: {error.faults[0].message}")
        return list(dict.fromkeys(found))

    features, exclude, keep = find("features"), find("exclude"), find("keep")
    options = replace(
        options,
        target=table.find([options.target])[0],
        date=options.date and table.find([options.date])[0],
        categorical=find("categorical"),
        features=features,
        exclude=exclude,
        keep=keep,
    )
    if options.target in features + keep:
        raise LoanmarkError(f"{options.target} is the target, so it cannot be a feature too.")
    if both := [name for name in exclude if name in features + keep]:
        raise LoanmarkError(f"{listed(both)} cannot be both excluded and kept. Name it once.")
    if twice := [name for name in table.names if fold(name) in table.repeated and not features]:
        findings.questions.append(f"Two columns are called {listed(twice)}. Rename one of them.")
    return options


def _whole(table: Table, options: Options, findings: Findings) -> Block:
    """Every sound row. A few damaged ones are left out and named; more stop the training."""
    blocks = [block for block in table.blocks() if len(block.lines)]
    findings.notes += table.notes
    if not blocks:
        raise InputError(*table.damaged or [Fault("The table has a header and no rows.")])
    frame = pl.concat([block.frame for block in blocks])
    block = Block(frame, np.concatenate([block.lines for block in blocks]), blocks[0].free_commas)
    if len(shifted := kinds.shifted_rows(block, options.missing)):
        lines = block.lines[shifted].tolist()
        table.damaged += [Fault("its cells are in the wrong columns", line=line) for line in lines]
        block = block.take(np.delete(np.arange(frame.height), shifted))
    if damaged := sorted(table.damaged, key=lambda fault: fault.line or 0):
        others = listed([fault.line for fault in damaged[1:]], 200)
        which = f"{len(damaged):,}. The first is {damaged[0]}."
        which += f" The others are on lines {others}." if others else ""
        if len(damaged) > max(1, MOST_DAMAGED * (len(block.lines) + len(damaged))):
            raise LoanmarkError(
                f"Too many rows are damaged to leave out: {which} "
                "Export the table again, with its text in quotation marks."
            )
        findings.notes.append(f"Damaged rows left out: {which}")
    return block


def _unlabelled(column: pl.Series) -> str:
    counts = target.value_counts(column).items()
    shown = [f"{quoted(label) if label else 'blank'} ({rows:,})" for label, rows in counts]
    return f"Rows left out for having no outcome: {len(column):,}. They are {listed(shown)}."


def _check_fit(
    chosen: selection.Selection, labels: Labels, rows: int, options: Options, findings: Findings
) -> None:
    reasons = [f"{column.name} ({column.reason})" for column in chosen.left_out]
    terms = len(terms_of(chosen.columns))
    rules = {
        f"No column is left to learn from. Overrule a guard with --keep: {listed(reasons)}.": terms,
        f"The columns and their categories make {terms:,} terms, and the limit is {MOST_TERMS:,}. "
        "Choose fewer with --features or --exclude.": terms <= MOST_TERMS,
        "Curves are for two classes. Leave out --transform, or give --positive and --negative.":
            options.transform != "curves" or labels.positive,
        f"--k cannot be above the {rows:,} training rows.": (options.k or 1) <= rows,
    }  # fmt: skip
    findings.questions += [rule for rule, holds in rules.items() if not holds]
