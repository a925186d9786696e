"""The config: all that a lender decides. The file, the flags and the Python keywords become this.

docs/config.md says what each key means.
"""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StrictFloat

from loanmark.errors import Command, LoanmarkError, Message, Option, Part, listed, quoted
from loanmark.schema.numerals import Mark
from loanmark.schema.policy_config import CUTOFFS, PRICING, SHARES, PolicyConfig, overridden
from loanmark.schema.roles import Role
from loanmark.schema.section import Name, Names, Section, as_list, read_toml, validate
from loanmark.schema.text import canonical

TransformName = Literal["curves", "standard", "none"]
Formula = Literal["ratio", "years_between"]
ShapeRule = Literal["auto", "rising", "falling", "free"]
BlankRule = Literal["neutral", "learned", "refer"]

MAX_MISSING_CODES = 20
# These options say the same as one key of each column that they name.
COLUMN_SHORTHANDS: dict[str, tuple[str, str]] = {
    "exclude": ("role", Role.IGNORED),
    "keep": ("role", Role.SCORED),
    "categorical": ("type", "category"),
}


def _without_repeats(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names))


class ColumnConfig(Section):
    """What the lender says about one column. What is left out, training works out."""

    role: Role | None = None
    type: Literal["number", "category"] | None = None
    label: str | None = None
    missing: Names = Field(default=[], max_length=MAX_MISSING_CODES)
    shape: ShapeRule | None = None
    blank: BlankRule | None = None
    protect_from: Annotated[StrictFloat, Field(gt=0)] | Literal[False] | None = None
    min: float | None = None
    max: float | None = None
    reason: str | None = Field(default=None, min_length=1)
    code: Name | None = None
    ratio: tuple[Name, Name] | None = None
    years_between: tuple[Name, Name] | None = None

    @property
    def formula(self) -> Formula | None:
        """How the column is derived from its `sources`, if it is."""
        return "ratio" if self.ratio else "years_between" if self.years_between else None

    @property
    def sources(self) -> list[str]:
        return list(self.ratio or self.years_between or ())

    def conflicts(self) -> list[str]:
        if self.min is not None and self.max is not None and self.min > self.max:
            return ["has a min above its max"]
        if self.ratio and self.years_between:
            return ["has both ratio and years_between. Give one"]
        if self.formula and (self.missing or self.type == "category"):
            return ["is derived, so it is a number and has no missing codes. Give them its sources"]
        if self.formula and self.role not in (None, Role.SCORED, Role.IGNORED):
            return ["is derived, so its role can only be scored or ignored"]
        return []


class Config(Section):
    """The options of `train`, with a section for each column and one for the policy."""

    target: Name
    positive: Names = []
    negative: Names = []
    features: Names = []
    exclude: Names = []
    keep: Names = []
    categorical: Names = []
    missing: Names = Field(default=[], max_length=MAX_MISSING_CODES)
    lending: bool = True
    test_size: float = Field(0.2, ge=0, le=0.9)
    date: Name | None = None
    date_format: str | None = None
    folds: int = Field(5, ge=2, le=100)
    seed: int = Field(0, ge=0, lt=2**32)
    transform: TransformName | None = None
    k: int | None = Field(None, ge=1)
    penalty: float | None = Field(None, ge=0, le=1e12)
    classifiers: Annotated[Names, AfterValidator(_without_repeats)] = Field(
        ["knn", "logistic", "lda"], min_length=1
    )
    default_model: str | None = None
    encoding: str = "utf-8"
    decimal: Mark | None = None
    columns: dict[Name, ColumnConfig] = {}
    policy: PolicyConfig | None = None

    @classmethod
    def from_options(cls, file: str | os.PathLike[str] | None = None, /, **options: Any) -> Self:
        """The config in `file`, overridden by the `options` that are not None."""
        given = {name: value for name, value in options.items() if value is not None}
        in_file = _without_overridden(read_toml(file), given) if file else {}
        config = validate(cls, in_file | given, file, set(in_file) - set(given))
        conflicts = config._conflicts()
        if conflicts:
            raise LoanmarkError(Message.join("\n", conflicts))
        return config

    def column(self, name: str) -> ColumnConfig:
        return self.columns.get(name) or ColumnConfig()

    def with_role(self, role: Role) -> list[str]:
        """The columns that are declared to have this role."""
        return [name for name, column in self.columns.items() if column.role is role]

    def transform_for(self, class_count: int) -> TransformName:
        """The transform that was asked for, or the default for this many classes."""
        if self.transform:
            return self.transform
        return "curves" if class_count == 2 and self.penalty != 0 else "standard"

    def _conflicts(self) -> list[Part]:
        conflicts: list[Part] = [
            f"The column {quoted(name)} {conflict}."
            for name, column in self.columns.items()
            for conflict in column.conflicts()
        ]
        for role in (Role.WEIGHT, Role.BORROWER):
            if len(self.with_role(role)) > 1:
                conflicts.append(
                    f"Only one column can be the {role}: {listed(self.with_role(role))}."
                )
        if self.default_model not in (None, *self.classifiers):
            among = Message(Option("classifiers"), f": {listed(self.classifiers)}.")
            conflicts.append(Message(Option("default_model"), " must be among ", among))
        if self.transform == "curves" and self.penalty == 0:
            advice = Message("For the textbook fit, leave out ", Option("transform", "curves"), ".")
            conflicts.append(Message("Curves cannot be fitted without a penalty. ", advice))
        return conflicts


def read_policy(
    file: str | os.PathLike[str] | None, current: PolicyConfig | None, **options: Any
) -> PolicyConfig:
    """The `[policy]` table of `file`, overridden by the `options` that are not None.

    A file states all the rules and the amount. Without one they stay as in the `current` policy.
    So do its costs or cut-offs, unless new ones are stated.
    """
    given = {name: value for name, value in options.items() if value is not None}
    kept = current.model_dump(exclude_defaults=True) if current and (file or given) else {}
    pricing = {key: value for key, value in kept.items() if key in PRICING}
    if file:
        stated = _policy_table(file)
    else:
        kept_keys = {"amount", "rules"} | (SHARES if CUTOFFS & given.keys() else set())
        stated = {key: value for key, value in kept.items() if key in kept_keys}
    stated = overridden(stated, given)
    if not PRICING & stated.keys():
        stated = {"amount": kept.get("amount")} | pricing | stated
    return validate(PolicyConfig, stated, None, set())


def check_derived_columns(
    file: str | os.PathLike[str], policy: PolicyConfig, trained: Config | None
) -> None:
    """Refuses a policy on a column that `file` derives, unless it was `trained` the same way."""
    named = set(map(canonical, policy.column_names))
    for name, column in _whole_file(file).columns.items():
        known = trained.column(name) if trained else ColumnConfig()
        is_known = list(map(canonical, column.sources)) == list(map(canonical, known.sources))
        if column.formula and canonical(name) in named and not is_known:
            raise LoanmarkError(
                f"The policy uses {name}, which this version does not derive in that way. ",
                Message("To add it, give the config to ", Command("train"), "."),
            )


def _whole_file(file: str | os.PathLike[str]) -> Config:
    """All of the file is checked, so that a misspelt table is not passed over."""
    document = read_toml(file)
    return validate(Config, {"target": ""} | document, file, set(document))


def _policy_table(file: str | os.PathLike[str]) -> dict[str, Any]:
    policy = _whole_file(file).policy
    if policy is None:
        raise LoanmarkError(f"{file} has no [policy] table.")
    return policy.model_dump(exclude_defaults=True)


def _without_overridden(document: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The file without what it says of a column, where a shorthand option says otherwise."""
    columns = document.get("columns")
    for option, (key, _) in COLUMN_SHORTHANDS.items():
        named = {canonical(name) for name in as_list(given.get(option, []))}
        for name, column in columns.items() if isinstance(columns, dict) else ():
            if canonical(name) in named and isinstance(column, dict):
                column.pop(key, None)
        for other, (other_key, _) in COLUMN_SHORTHANDS.items():
            if other_key == key and isinstance(document.get(other), list):
                document[other] = [n for n in document[other] if canonical(str(n)) not in named]
    return document
