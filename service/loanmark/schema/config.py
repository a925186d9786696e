"""The config: all that a lender decides. The file, the flags and the Python keywords become this.

docs/config.md says what each key means.
"""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictFloat,
    ValidationError,
)
from pydantic_core import ErrorDetails

from loanmark.errors import LoanmarkError, Message, Option, Part, listed, quoted, suggestion
from loanmark.schema.numerals import Mark
from loanmark.schema.roles import Role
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


_Number = int | float | np.number | np.bool


def _as_text(value: Any) -> Any:
    """A label, a code or a frame's column may be given as a number."""
    return str(value) if isinstance(value, _Number) else value


def _as_list(value: Any) -> Any:
    """One name stands for a list of one."""
    return [value] if isinstance(value, str | _Number) else value


def _without_repeats(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names))


Name = Annotated[str, BeforeValidator(_as_text)]
Names = Annotated[list[Name], BeforeValidator(_as_list)]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class ColumnConfig(_Section):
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


class PolicyConfig(_Section):
    """A policy as the lender states it: by costs, or by cut-offs."""

    loss: float | None = None
    margin: float | None = None
    refer_share: float | None = None
    approve_below: float | None = None
    decline_from: float | None = None


class Config(_Section):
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
        config = _validate(cls, in_file | given, file, set(in_file) - set(given))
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


def read_policy(file: str | os.PathLike[str] | None, **options: Any) -> PolicyConfig:
    """The `[policy]` table of `file`, overridden by the `options` that are not None.

    Costs replace the file's cut-offs, and cut-offs its costs, since a policy has one or the other.
    """
    given = {name: value for name, value in options.items() if value is not None}
    in_file: dict[str, Any] = {}
    if file:
        document = read_toml(file)
        # The rest of the file is checked too, so that a misspelt table is not passed over.
        policy = _validate(Config, {"target": ""} | document, file, set(document)).policy
        if policy is None:
            raise LoanmarkError(f"{file} has no [policy] table.")
        in_file = policy.model_dump(exclude_none=True)
    cutoffs = {"approve_below", "decline_from"}
    if given and bool(cutoffs & set(given)) != bool(cutoffs & set(in_file)):
        in_file = {}
    return _validate(PolicyConfig, in_file | given, None, set())


def read_toml(file: str | os.PathLike[str]) -> dict[str, Any]:
    if not isinstance(file, str | os.PathLike):
        advice = " is the path of a TOML file. Give the keys of a dict as keyword arguments."
        raise LoanmarkError(Option("config"), advice)
    try:
        return tomllib.loads(Path(file).read_text(encoding="utf-8-sig"))
    except UnicodeError:
        raise LoanmarkError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise LoanmarkError(f"{file} is not valid TOML: {error}.") from None


def _without_overridden(document: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The file without what it says of a column, where a shorthand option says otherwise."""
    columns = document.get("columns")
    for option, (key, _) in COLUMN_SHORTHANDS.items():
        named = {canonical(name) for name in _as_list(given.get(option, []))}
        for name, column in columns.items() if isinstance(columns, dict) else ():
            if canonical(name) in named and isinstance(column, dict):
                column.pop(key, None)
        for other, (other_key, _) in COLUMN_SHORTHANDS.items():
            if other_key == key and isinstance(document.get(other), list):
                document[other] = [n for n in document[other] if canonical(str(n)) not in named]
    return document


Section = TypeVar("Section", bound=_Section)


def _validate(
    section: type[Section], values: dict[str, Any], file: object, keys_in_file: set[str]
) -> Section:
    """The validated `values`, or an error that names each key or option at fault."""
    try:
        return section.model_validate(values)
    except ValidationError as error:
        problems = []
        for details in error.errors():
            path = [str(part) for part in details["loc"] if not isinstance(part, int)]
            name: Part = Option(path[0])
            if path[0] in keys_in_file:
                name = f"In {file}, {'.'.join(path)}"
            elif len(path) > 1:
                name = ".".join(path)
            problems.append(Message(name, _complaint(section, path, details)))
        raise LoanmarkError(Message.join("\n", problems)) from None


def _complaint(section: type[_Section], path: list[str], details: ErrorDetails) -> str:
    if details["type"] == "extra_forbidden":
        if len(path) > 1:
            section = ColumnConfig if path[0] == "columns" else PolicyConfig
        return f" is not known.{suggestion(path[-1], section.model_fields)}"
    if details["type"] == "missing":
        return " is needed." if len(path) == 1 else " needs two columns."
    complaint = details["msg"]
    return f"{complaint.removeprefix('Input')}." if "Input" in complaint else f": {complaint}."
