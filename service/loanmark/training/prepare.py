"""From a raw export to data that is ready to fit, or to one message with all to be decided."""

from dataclasses import dataclass

import numpy as np

from loanmark.arrays import Array
from loanmark.classifiers import CLASSIFIERS
from loanmark.errors import Fault, InputError, LoanmarkError, Option, listed, quoted
from loanmark.features.standard import matrix_columns
from loanmark.readers import cells
from loanmark.readers.numbers import NumberReader
from loanmark.readers.source import Source, identify, open_table
from loanmark.readers.table import Block, Table, concatenate
from loanmark.schema.config import Config
from loanmark.schema.labels import Labels
from loanmark.schema.text import canonical
from loanmark.scoring.manifest import DataSummary, Strength
from loanmark.training import split
from loanmark.training.diagnostics import Diagnostics
from loanmark.training.fitting import TrainingRows
from loanmark.training.selection import Selection, screen, select
from loanmark.training.target import amounts_among_labels, find_labels

MAX_DAMAGED_SHARE = 0.05
MAX_MATRIX_COLUMNS = 3000


@dataclass(frozen=True)
class TrainingData:
    """The labelled rows of a table, held out or not, and what was settled about its columns.

    `classes` and `is_training` have an entry for each row of `block`.
    """

    block: Block
    selection: Selection
    classes: Array
    is_training: Array
    labels: Labels
    summary: DataSummary
    strongest: list[Strength]
    notes: list[str]

    def training_rows(self) -> TrainingRows:
        terms = self.selection.terms
        values = terms.evaluate(self.selection.input_values[:, self.is_training])
        return TrainingRows(terms, values, self.classes[self.is_training], self.labels.classes)


def prepare(source: Source, config: Config) -> TrainingData:
    """Reads the table, settles its labels, splits it, and runs the guards."""
    _check_classifiers(config)
    diagnostics = Diagnostics()
    with open_table(source, [config.target, *config.features], config.encoding) as table:
        config = _in_table_spelling(config, table, diagnostics)
        block = _sound_rows(table, config.target, diagnostics)
    reader = NumberReader(config.decimal, comma_may_be_decimal=table.comma_may_be_decimal)
    sound_rows = len(block)

    labels = find_labels(block.column(config.target), config, diagnostics)
    if labels is None:
        select(
            block, np.ones(sound_rows, bool), config, reader, diagnostics
        )  # for its own questions
        raise diagnostics.error()
    classes = cells.classes(block, config.target, labels)
    if (classes < 0).any():
        _note_unlabelled(block.take(np.flatnonzero(classes < 0)), config.target, diagnostics)
        block, classes = block.take(np.flatnonzero(classes >= 0)), classes[classes >= 0]

    is_training, split_method = _split(block, classes, config, diagnostics)
    class_rows = np.bincount(classes[is_training], minlength=len(labels.classes))
    _check_class_rows(class_rows, labels, config, diagnostics)

    selection = select(block, is_training, config, reader, diagnostics)
    strongest = screen(selection, block, is_training, classes, labels, config, diagnostics)
    _check_can_fit(selection, labels, int(class_rows.sum()), config, diagnostics)
    if diagnostics.questions:
        raise diagnostics.error()

    name, sha256 = identify(source)
    summary = DataSummary(
        file=name,
        sha256=sha256,
        rows=sound_rows + len(table.damaged),
        damaged_rows=len(table.damaged),
        unlabelled_rows=sound_rows - len(classes),
        training_rows=int(is_training.sum()),
        test_rows=int((~is_training).sum()),
        class_rows=class_rows.tolist(),
        split=split_method,
        folds=config.folds,
        seed=config.seed,
    )
    return TrainingData(
        block, selection, classes, is_training, labels, summary, strongest, diagnostics.notes
    )


def _check_classifiers(config: Config) -> None:
    unknown = [quoted(name) for name in config.classifiers if name not in CLASSIFIERS]
    if unknown:
        choices = listed(list(CLASSIFIERS))
        raise LoanmarkError(Option("classifiers"), f" takes {choices}, not {listed(unknown)}.")


def _in_table_spelling(config: Config, table: Table, diagnostics: Diagnostics) -> Config:
    """The config with each column's name as the table spells it."""
    spelled = {
        option: _find_columns(option, getattr(config, option), table, diagnostics)
        for option in ("features", "exclude", "keep", "categorical")
    }
    (target,) = table.find([config.target])
    date = config.date and table.find([config.date])[0]
    config = config.model_copy(update={**spelled, "target": target, "date": date})

    forced = config.features + config.keep
    if target in forced:
        raise LoanmarkError(f"{target} is the target, so it cannot be a feature too.")
    contradicted = [name for name in config.exclude if name in forced]
    if contradicted:
        raise LoanmarkError(
            f"{listed(contradicted)} cannot be both excluded and kept. Name it once."
        )
    repeated = [name for name in table.names if canonical(name) in table.repeated]
    if repeated and not config.features:
        diagnostics.ask(f"Two columns are called {listed(repeated)}. Rename one of them.")
    return config


def _find_columns(
    option: str, names: list[str], table: Table, diagnostics: Diagnostics
) -> list[str]:
    """The table's columns that one option names."""
    known = {canonical(name) for name in table.names}
    columns: list[str] = []
    while names:
        # The command line splits at commas, which a name may also hold.
        longest_first = range(len(names), 1, -1)
        length = next((n for n in longest_first if canonical(",".join(names[:n])) in known), 1)
        name, names = ",".join(names[:length]), names[length:]
        try:
            columns += table.find([name])
        except InputError as error:
            diagnostics.ask(Option(option), ": ", error.faults[0].message)
    return list(dict.fromkeys(columns))


def _sound_rows(table: Table, target: str, diagnostics: Diagnostics) -> Block:
    """Every sound row. A few damaged ones are left out and named; more stop the training."""
    blocks = [block.without_empty_rows() for block in table.blocks(table.names)]
    diagnostics.notes += table.notes
    if not any(map(len, blocks)):
        raise InputError(*table.damaged or [Fault("The table has a header and no rows.")])
    block = concatenate(blocks)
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


def _note_unlabelled(unlabelled: Block, target: str, diagnostics: Diagnostics) -> None:
    counts = cells.value_counts(unlabelled.column(target))
    shown = [f"{quoted(label) if label else 'blank'} ({rows:,})" for label, rows in counts.items()]
    note = f"Rows left out for having no outcome: {len(unlabelled):,}. They are {listed(shown)}."
    totals = cells.total_rows(unlabelled)
    if len(totals):
        note += f" Some look like subtotals: {unlabelled.describe_rows(totals)}."
    diagnostics.note(note)


def _split(
    block: Block, classes: Array, config: Config, diagnostics: Diagnostics
) -> tuple[Array, str]:
    """True for each training row, and how the others were chosen."""
    if config.date and config.test_size:
        held_out = split.latest(block, config.date, config, diagnostics)
        if held_out is not None:
            return ~held_out, f"latest by {config.date}"
    held_out = split.stratified(classes, config.test_size, config.seed)
    return ~held_out, "stratified" if config.test_size else "none"


def _check_class_rows(
    class_rows: Array, labels: Labels, config: Config, diagnostics: Diagnostics
) -> None:
    fewest, rarest = class_rows.min(), quoted(labels.classes[class_rows.argmin()])
    if fewest < 3 or class_rows.sum() < config.folds:
        diagnostics.ask(
            f"Too few rows of {rarest} are left for training: {fewest}. "
            "Add rows, or give a smaller ",
            Option("test_size"),
            " or ",
            Option("folds"),
            ".",
        )
        raise diagnostics.error()
    if fewest < 30:
        diagnostics.note(f"Only {fewest} training rows are {rarest}, so every figure is rough.")


def _check_can_fit(
    selection: Selection, labels: Labels, rows: int, config: Config, diagnostics: Diagnostics
) -> None:
    width = len(matrix_columns(selection.terms))
    if not width:
        reasons = [f"{column.name} ({column.reason})" for column in selection.left_out]
        diagnostics.ask(
            "No column is left to learn from. Overrule a guard with ",
            Option("keep"),
            f": {listed(reasons)}.",
        )
    if width > MAX_MATRIX_COLUMNS:
        diagnostics.ask(
            f"The columns and their categories need {width:,} coefficients, and the limit is "
            f"{MAX_MATRIX_COLUMNS:,}. Choose fewer with ",
            Option("features"),
            " or ",
            Option("exclude"),
            ".",
        )
    if config.transform == "curves" and not labels.positive:
        diagnostics.ask(
            "Curves are for two classes. Leave out ",
            Option("transform"),
            ", or give ",
            Option("positive"),
            " and ",
            Option("negative"),
            ".",
        )
    if config.k and config.k > rows:
        diagnostics.ask(Option("k"), f" cannot be above the {rows:,} training rows.")
