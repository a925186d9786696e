"""The columns that a config names, matched to a table's."""

from typing import Any

from loanmark.errors import InputError, LoanmarkError, Option, Part, listed
from loanmark.readers.table import Table
from loanmark.schema.config import COLUMN_SHORTHANDS, ColumnConfig, Config
from loanmark.schema.roles import Role
from loanmark.schema.text import canonical
from loanmark.training.diagnostics import Diagnostics


def in_table_spelling(config: Config, table: Table, diagnostics: Diagnostics) -> Config:
    """The config with each name as the table spells it, and its shorthands under `columns`."""
    finder = _Finder(config, table, diagnostics)
    columns: dict[str, ColumnConfig] = {}
    for name, column in config.columns.items():
        if column == ColumnConfig():  # a printed config has a table for every column
            continue
        for spelled, spelled_column in finder.column(name, column):
            if spelled in columns:
                raise LoanmarkError(f"The config has two tables for {spelled}. Keep one.")
            columns[spelled] = spelled_column

    for option, (key, value) in COLUMN_SHORTHANDS.items():
        for name in finder.listed_by(option):
            column = columns.get(name, ColumnConfig())
            if getattr(column, key) not in (None, value):
                raise LoanmarkError(
                    f"{name} has the {key} {getattr(column, key)}, so it cannot be in ",
                    Option(option),
                    " too. Name it once.",
                )
            columns[name] = column.model_copy(update={key: value})

    changes: dict[str, Any] = {option: [] for option in COLUMN_SHORTHANDS}
    changes["columns"] = columns
    changes["features"] = finder.listed_by("features")
    changes["target"] = table.find([config.target])[0]
    changes["date"] = config.date and table.find([config.date])[0]
    config = config.model_copy(update=changes)
    _check(config, table, diagnostics)
    return config


def _check(config: Config, table: Table, diagnostics: Diagnostics) -> None:
    sources = [source for column in config.columns.values() for source in column.sources]
    has_role = config.column(config.target).role not in (None, Role.IGNORED)
    if has_role or config.target in config.features + sources:
        raise LoanmarkError(f"{config.target} is the target, so it cannot be a feature too.")
    unscored = [
        name for name in config.features if config.column(name).role not in (None, Role.SCORED)
    ]
    if unscored:
        raise LoanmarkError(f"{listed(unscored)} cannot be both left out and kept. Name it once.")
    repeated = [name for name in table.names if canonical(name) in table.repeated]
    if repeated and not config.features:
        diagnostics.ask(f"Two columns are called {listed(repeated)}. Rename one of them.")


class _Finder:
    """Looks names up among a table's columns and the derived ones, and asks about the others."""

    def __init__(self, config: Config, table: Table, diagnostics: Diagnostics) -> None:
        self._config = config
        self._table = table
        self._diagnostics = diagnostics
        self._in_table = {canonical(name) for name in table.names}
        self._derived = {
            canonical(name): name for name, column in config.columns.items() if column.formula
        }

    def column(self, name: str, column: ColumnConfig) -> list[tuple[str, ColumnConfig]]:
        """One section of `columns`, spelled. There is none if a question was asked."""
        if not column.formula:
            return [(spelled, column) for spelled in self._find(name, "The config names a column")]
        if canonical(name) in self._in_table:
            self._diagnostics.ask(f"The derived column {name} needs a name that the table lacks.")
            return []
        sources = [s for source in column.sources for s in self._find(source, f"{name} is derived")]
        if len(sources) < len(column.sources):
            return []
        return [(name, column.model_copy(update={column.formula: tuple(sources)}))]

    def listed_by(self, option: str) -> list[str]:
        """The columns that a list option names."""
        names: list[str] = getattr(self._config, option)
        columns: list[str] = []
        while names:
            # The command line splits at commas, which a name may also hold.
            runs = (n for n in range(len(names), 1, -1) if self._has(",".join(names[:n])))
            length = next(runs, 1)
            name, names = ",".join(names[:length]), names[length:]
            if canonical(name) in self._derived:
                columns.append(self._derived[canonical(name)])
            else:
                columns += self._find(name, Option(option))
        return list(dict.fromkeys(columns))

    def _has(self, name: str) -> bool:
        return canonical(name) in self._in_table

    def _find(self, name: str, context: Part) -> list[str]:
        try:
            return self._table.find([name])
        except InputError as error:
            self._diagnostics.ask(context, ": ", error.faults[0].message)
            return []
