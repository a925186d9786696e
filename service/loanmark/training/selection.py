"""Each column's role: by the config or, where that is silent, by the guards."""

from dataclasses import dataclass

from loanmark.arrays import Array
from loanmark.readers.table import Block
from loanmark.schema.config import Config
from loanmark.schema.roles import LeftOut, Role
from loanmark.training import guards
from loanmark.training.column_types import NumberColumn
from loanmark.training.diagnostics import Diagnostics, toml_line
from loanmark.training.guards import Verdict

_DECLARED_REASONS = {
    Role.IGNORED: "excluded by name",
    Role.ID: "an ID, by the config",
    Role.BORROWER: "an ID that repeats, so each borrower's loans are kept together",
    Role.WEIGHT: "says how many loans each row stands for",
    Role.PROTECTED: "protected: used only to report outcomes by group",
}


@dataclass(frozen=True)
class Selection:
    """The columns that are `scored`, in order, and the others.

    `coded` has the scored columns of numbers that the guards take for codes. Outcomes are reported
    by the groups of each `protected` column, whether it is scored or not. `forced` has the columns
    that the user vouches for.
    """

    scored: list[str]
    left_out: list[LeftOut]
    coded: set[str]
    protected: list[str]
    forced: set[str]


def guard_columns(
    block: Block, numbers: dict[str, NumberColumn], rows: Array, config: Config
) -> list[guards.Column]:
    """Every column but the target, as the guards see it on the `rows` that are marked."""
    return [
        guards.Column(
            name,
            block.column(name).filter(rows),
            numbers[name].known_values[rows] if name in numbers else None,
        )
        for name in block.frame.columns
        if name != config.target
    ]


def select(
    columns: list[guards.Column],
    table_rows: int,
    borrower: str | None,
    config: Config,
    diagnostics: Diagnostics,
) -> Selection:
    """Gives each of the `columns`, which hold the training rows alone, its role."""
    forced = {*config.with_role(Role.SCORED), *config.features}
    declared = {
        column.name: verdict
        for column in columns
        if column.name not in forced and (verdict := _declared(column.name, borrower, config))
    }
    # A column that is left out anyway must not count as the original of a copy.
    candidates = [c for c in columns if c.name not in declared or c.name == config.date]
    others = [c for c in columns if c.name in declared and c.name != config.date]
    verdicts = guards.judge_columns(others, table_rows) | guards.judge_columns(
        candidates, table_rows
    )

    scored, left_out, coded, protected = [], [], set(), []
    for name in (column.name for column in columns):
        verdict, role = verdicts.get(name), config.column(name).role
        is_protected = role is Role.PROTECTED or (verdict and verdict.role is Role.PROTECTED)
        if is_protected:
            protected.append(name)
        if verdict and verdict.as_category:
            if config.column(name).type is None:
                coded.add(name)
            verdict = None
        if name in forced:
            _note_overruled(name, verdict, diagnostics)
            verdict = None
        elif name in declared and not (is_protected and role is None):
            verdict = declared[name]
        if verdict:
            left_out.append(LeftOut(name=name, role=verdict.role, reason=verdict.reason))
        else:
            scored.append(name)

    if config.features:
        scored.sort(key=[*config.features, *scored].index)
    _advise_on_age(columns, verdicts, config, diagnostics)
    return Selection(scored, left_out, coded.intersection(scored), protected, forced)


def _declared(name: str, borrower: str | None, config: Config) -> Verdict | None:
    """The verdict on a column that the config, in one way or another, leaves out."""
    role = config.column(name).role
    if name == borrower and role in (None, Role.ID):
        role = Role.BORROWER
    if role:
        return Verdict(role, _DECLARED_REASONS[role])
    if name == config.date:
        return Verdict(Role.IGNORED, "the date that splits the rows")
    if config.features:
        return Verdict(Role.IGNORED, "not among the features named")
    return None


def _note_overruled(name: str, verdict: Verdict | None, diagnostics: Diagnostics) -> None:
    if verdict and verdict.role is Role.PROTECTED:
        diagnostics.note(f"{name} is a protected trait, and is scored because it is named.")
    elif verdict:
        diagnostics.note(f"{name} is kept by name, but is {verdict.reason}.")


def _advise_on_age(
    columns: list[guards.Column],
    verdicts: dict[str, Verdict],
    config: Config,
    diagnostics: Diagnostics,
) -> None:
    """Shows how to score the age that a birth date holds, unless the config already does."""
    sources = guards.age_advice(columns, verdicts) if config.lending else None
    if sources and not any(column.years_between for column in config.columns.values()):
        diagnostics.note(
            f"{sources[0]} looks like a birth date, and is not scored. To score the age, add to "
            f"the config file:\n  [columns.Age]\n  {toml_line('years_between', list(sources))}"
        )
