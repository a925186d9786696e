"""From a raw export to data that is ready to fit, or to one message with all to be decided."""

from dataclasses import dataclass

import numpy as np

from loanmark.arrays import Array
from loanmark.classifiers import CLASSIFIERS
from loanmark.errors import LoanmarkError, Message, Option, listed, quoted
from loanmark.features.curves.basis import build_basis
from loanmark.features.standard import matrix_columns
from loanmark.readers import cells
from loanmark.readers.numbers import NumberReader
from loanmark.readers.source import Source, identify, open_table
from loanmark.readers.table import Block
from loanmark.schema.config import Config
from loanmark.schema.inputs import NumberInput
from loanmark.schema.labels import Labels
from loanmark.schema.roles import Role
from loanmark.scoring.manifest import DataSummary
from loanmark.training import date_columns, guards, leaks, loan_rows, split
from loanmark.training.build_terms import FeatureBuilder, Features
from loanmark.training.column_types import NumberColumn, read_numbers
from loanmark.training.diagnostics import Diagnostics
from loanmark.training.fitting import TrainingRows
from loanmark.training.named_columns import in_table_spelling
from loanmark.training.selection import Selection, guard_columns, select
from loanmark.training.target import find_labels

MAX_COEFFICIENTS = 3000
KNOT_SAMPLE_ROWS = 5000


@dataclass(frozen=True)
class TrainingData:
    """The labelled rows of a table, held out or not, and what was settled about its columns.

    `classes`, `is_training` and `weights` have an entry for each row of `block`. `rows` has the
    training rows alone. `config` is in the table's spelling. `sound_block` also has the rows
    without an outcome, and `sound_classes` has the class of each of its rows, or `UNLABELLED`.
    """

    config: Config
    sound_block: Block
    sound_classes: Array
    block: Block
    selection: Selection
    features: Features
    unscored_numbers: list[NumberInput]
    classes: Array
    is_training: Array
    weights: Array | None
    rows: TrainingRows
    labels: Labels
    summary: DataSummary
    notes: list[str]


def prepare(source: Source, config: Config) -> TrainingData:
    """Reads the table, settles its labels, splits it, and runs the guards."""
    _check_classifiers(config)
    diagnostics = Diagnostics(config)

    # 1. Read the rows, and keep those with an outcome.
    with open_table(source, [config.target, *config.features], config.encoding) as table:
        config = in_table_spelling(config, table, diagnostics)
        sound_block = loan_rows.sound_rows(table, config, diagnostics)
    sound_count = len(sound_block)
    labels = find_labels(sound_block.column(config.target), config, diagnostics)
    block, sound_classes = sound_block, np.zeros(sound_count, np.intp)
    if labels:
        sound_classes = cells.classes(sound_block, labels.target, labels)
        block = loan_rows.labelled_rows(sound_block, sound_classes, labels, diagnostics)
    classes = sound_classes[sound_classes >= 0]
    reader = NumberReader(config.decimal, comma_may_be_decimal=table.comma_may_be_decimal)
    numbers = read_numbers(block, config, reader)

    # 2. Hold some out. From here on, only the training rows decide anything.
    borrower = _find_borrower(block, numbers, config)
    borrowers = split.number_borrowers(block.column(borrower)) if borrower else None
    is_training, split_method = _split(block, classes, borrowers, config, diagnostics)
    if borrower and borrowers is not None:
        diagnostics.note(_borrowers_note(borrower, borrowers, is_training, config))
    if labels:
        _check_class_sizes(classes, borrowers, is_training, labels, config, diagnostics)

    # 3. Give each column its role, and make the inputs and the terms.
    columns = guard_columns(block, numbers, is_training, config)
    selection = select(columns, sound_count, borrower, config, diagnostics)
    transform = config.transform_for(len(labels.classes) if labels else 2)
    builder = FeatureBuilder(block, numbers, is_training, config, diagnostics)
    features = builder.build(selection, reader, under_curves=transform == "curves")
    weights = _weights(block, numbers, config, diagnostics)
    _check_can_fit(features, selection, labels, int(is_training.sum()), config, diagnostics)
    if labels is None or not len(features.terms):
        raise diagnostics.error()

    # 4. Look for columns that give the outcome away.
    rows = TrainingRows(
        terms=features.terms,
        values=features.terms.evaluate(features.input_values[:, is_training]),
        y=classes[is_training],
        classes=labels.classes,
        weights=None if weights is None else weights[is_training],
        borrowers=None if borrowers is None else borrowers[is_training],
    )
    if transform == "curves":
        _check_curves_fit(rows, diagnostics)
    if labels.positive and config.lending:
        _check_for_leaks(rows, columns, selection, config, diagnostics)
    if diagnostics.questions:
        raise diagnostics.error()

    name, sha256 = identify(source)
    summary = DataSummary(
        file=name,
        sha256=sha256,
        rows=sound_count + len(table.damaged),
        damaged_rows=len(table.damaged),
        unlabelled_rows=sound_count - len(block),
        training_rows=len(rows.y),
        test_rows=len(block) - len(rows.y),
        class_rows=np.bincount(rows.y).tolist(),
        split=split_method,
        folds=config.folds,
        seed=config.seed,
    )
    return TrainingData(
        config=config,
        sound_block=sound_block,
        sound_classes=sound_classes,
        block=block,
        selection=selection,
        features=features,
        unscored_numbers=[
            number.column for name, number in numbers.items() if name not in features.inputs.names
        ],
        classes=classes,
        is_training=is_training,
        weights=weights,
        rows=rows,
        labels=labels,
        summary=summary,
        notes=diagnostics.notes,
    )


def _check_classifiers(config: Config) -> None:
    unknown = [quoted(name) for name in config.classifiers if name not in CLASSIFIERS]
    if unknown:
        choices = listed(list(CLASSIFIERS))
        raise LoanmarkError(Option("classifiers"), f" takes {choices}, not {listed(unknown)}.")


def _find_borrower(block: Block, numbers: dict[str, NumberColumn], config: Config) -> str | None:
    """The column that says whose each loan is: by the config, or an ID that repeats."""
    for declared in config.with_role(Role.BORROWER):
        return declared
    unscored_roles = (None, Role.ID, Role.IGNORED)
    candidates = [
        column
        for column in guard_columns(block, numbers, np.ones(len(block), bool), config)
        if config.column(column.name).role in unscored_roles and column.name not in config.features
    ]
    return guards.find_borrower(candidates)


def _split(
    block: Block, classes: Array, borrowers: Array | None, config: Config, diagnostics: Diagnostics
) -> tuple[Array, str]:
    """True for each training row, and how the others were chosen."""
    times = None
    if config.date and config.test_size:
        times = date_columns.times(block, config.date, config, diagnostics)
    if times is not None:
        undated = int(np.isnan(times).sum())
        if undated:
            diagnostics.note(f"{undated:,} rows have no {config.date}, and count as earlier loans.")
        held_out = split.latest(times, config.test_size)
        if held_out is not None:
            return ~held_out, f"latest by {config.date}"
        advice = Message("Leave out ", Option("date"), ".")
        diagnostics.ask(f"{config.date} needs two dates or more to split by. ", advice)
    held_out = split.stratified(classes, config.test_size, config.seed, borrowers)
    return ~held_out, "stratified" if config.test_size else "none"


def _borrowers_note(name: str, borrowers: Array, is_training: Array, config: Config) -> str:
    note = f"By {name}, these are the loans of {len(np.unique(borrowers)):,} borrowers. "
    if not (config.date and config.test_size):
        return note + "Each one's loans stay on one side of every split."
    held_out = np.unique(borrowers[~is_training])
    seen = np.isin(held_out, borrowers[is_training]).sum()
    return note + f"Of the {len(held_out):,} held out, {seen:,} were seen before, in training."


def _check_class_sizes(
    classes: Array,
    borrowers: Array | None,
    is_training: Array,
    labels: Labels,
    config: Config,
    diagnostics: Diagnostics,
) -> None:
    """Every fold must be left with some of each class."""
    unit, members = "rows", classes[is_training]
    if borrowers is not None:
        unit, class_count = "borrowers", len(labels.classes)
        members = np.unique(borrowers[is_training] * class_count + members) % class_count
    sizes = np.bincount(members, minlength=len(labels.classes))
    fewest, rarest = sizes.min(), quoted(labels.classes[sizes.argmin()])
    if fewest < 3 or sizes.sum() < config.folds:
        diagnostics.ask(
            f"Too few {unit} of {rarest} are left for training: {fewest}. Add rows, or give a ",
            Message("smaller ", Option("test_size"), " or ", Option("folds"), "."),
        )
        raise diagnostics.error()
    if fewest < 30:
        diagnostics.note(f"Only {fewest} training {unit} are {rarest}, so every figure is rough.")


def _weights(
    block: Block, numbers: dict[str, NumberColumn], config: Config, diagnostics: Diagnostics
) -> Array | None:
    for name in config.with_role(Role.WEIGHT):
        weights = numbers[name].known_values
        unusable = np.flatnonzero(~(weights > 0))
        if len(unusable):
            shown = cells.examples(block, name, unusable)
            diagnostics.ask(f"Each weight in {name} must be a number above 0, but {shown}.")
        return weights
    return None


def _check_can_fit(
    features: Features,
    selection: Selection,
    labels: Labels | None,
    rows: int,
    config: Config,
    diagnostics: Diagnostics,
) -> None:
    width = len(matrix_columns(features.terms))
    if not width:
        reasons = [f"{column.name} ({column.reason})" for column in selection.left_out]
        advice = Message("Overrule a guard with ", Option("keep"), f": {listed(reasons)}.")
        diagnostics.ask("No column is left to learn from. ", advice)
    if width > MAX_COEFFICIENTS:
        diagnostics.ask(
            f"The columns and their categories need {width:,} coefficients, and the limit is "
            f"{MAX_COEFFICIENTS:,}. ",
            Message("Choose fewer with ", Option("features"), " or ", Option("exclude"), "."),
        )
        raise diagnostics.error()
    if config.transform == "curves" and labels and not labels.positive:
        diagnostics.ask(
            Message("Curves are for two classes. Leave out ", Option("transform")),
            Message(", or give ", Option("positive"), " and ", Option("negative"), "."),
        )
    if config.k and config.k > rows:
        diagnostics.ask(Option("k"), f" cannot be above the {rows:,} training rows.")


def _check_curves_fit(rows: TrainingRows, diagnostics: Diagnostics) -> None:
    """Each knot is a coefficient too, and the fit's time grows with the cube of their number."""
    count = build_basis(rows.terms, rows.values[:, :KNOT_SAMPLE_ROWS]).coefficient_count
    if count > MAX_COEFFICIENTS:
        diagnostics.ask(
            f"The curves of {len(rows.terms):,} columns need {count:,} coefficients, and the limit "
            f"is {MAX_COEFFICIENTS:,}. ",
            Message("Choose fewer columns with ", Option("features"), " or ", Option("exclude")),
            Message(", or give ", Option("transform", "standard"), "."),
        )
        raise diagnostics.error()


def _check_for_leaks(
    rows: TrainingRows,
    columns: list[guards.Column],
    selection: Selection,
    config: Config,
    diagnostics: Diagnostics,
) -> None:
    """Stops for each column that gives the outcome away, unless the user has vouched for it."""
    excluded = config.with_role(Role.IGNORED)
    guarded = {c.name for c in selection.left_out if config.column(c.name).role is None}
    evidence = leaks.Evidence(
        terms=rows.terms,
        values=rows.values,
        classes=rows.y,
        class_names=rows.classes,
        # With `features`, the user has already said that no other column matters.
        unscored={c.name: c.cells for c in columns if c.name in guarded and not config.features},
        excluded={
            c.name: c.cells if c.numbers is None else c.numbers
            for c in columns
            if c.name in excluded
        },
        kept=selection.forced,
        groups=rows.borrowers,
    )
    stopping = {}
    for name, how in leaks.find_leaks(evidence).items():
        if name in selection.forced:
            diagnostics.note(f"{name} is kept by name, but gives the outcome away: {how}.")
        else:
            stopping[name] = how
    for name, values in zip(rows.terms.names, rows.values):
        if name in stopping and len(np.unique(values)) == 2 and values.min() > 0:
            stopping[name] += '. If it is a sampling weight, give it role = "weight" in the config'
    if stopping:
        diagnostics.ask(
            "These columns give the outcome away:\n",
            *(f"   {name}: {how}\n" for name, how in stopping.items()),
            Message("   If the table is not of loans, give ", Option("lending", False), ".\n"),
            Message("   Use ", Option("keep"), " for one that was known when the loan was made. "),
            Message("Otherwise add ", Option("exclude", list(stopping))),
        )
