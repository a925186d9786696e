"""A section of the config: its base class, and how it is read from TOML and validated."""

import os
import tomllib
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from loanmark.errors import LoanmarkError, Message, Option, Part, suggestion

_Number = int | float | np.number | np.bool


def _as_text(value: Any) -> Any:
    """A label, a code or a frame's column may be given as a number."""
    return str(value) if isinstance(value, _Number) else value


def as_list(value: Any) -> Any:
    """One name stands for a list of one."""
    return [value] if isinstance(value, str | _Number) else value


Name = Annotated[str, BeforeValidator(_as_text)]
Names = Annotated[list[Name], BeforeValidator(as_list)]


class Section(BaseModel):
    """A table of the config file. An unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


SectionType = TypeVar("SectionType", bound=Section)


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


def validate(
    section: type[SectionType], values: dict[str, Any], file: object, keys_in_file: set[str]
) -> SectionType:
    """The validated `values`, or an error that names each key or option at fault."""
    try:
        return section.model_validate(values)
    except ValidationError as error:
        problems = [
            Message(_place(details, file, keys_in_file), _complaint(section, details))
            for details in error.errors()
        ]
        raise LoanmarkError(Message.join("\n", problems)) from None


def _place(details: ErrorDetails, file: object, keys_in_file: set[str]) -> Part:
    """The key or the option at fault. Rules are counted from 1, since they have no names."""
    location = details["loc"]
    path = [str(part) for part in location if not isinstance(part, int)]
    name = ".".join(path)
    for part, position in pairwise(location):
        if part == "rules" and isinstance(position, int):
            name = f"rule {position + 1}" + ("" if path[-1] == "rules" else f", {path[-1]}")
    if path[0] in keys_in_file:
        return f"In {file}, {name}"
    return Option(name) if name == path[0] else name


def _complaint(section: type[Section], details: ErrorDetails) -> str:
    *parents, key = details["loc"]
    if details["type"] == "extra_forbidden":
        return f" is not known.{suggestion(str(key), _section_at(section, parents).model_fields)}"
    if details["type"] == "missing":
        return " needs two columns." if isinstance(key, int) else " is needed."
    if details["type"] == "value_error":
        return f" {details['ctx']['error']}."
    complaint = details["msg"]
    return f"{complaint.removeprefix('Input')}." if "Input" in complaint else f": {complaint}."


def _section_at(section: type[Section], location: list[str | int]) -> type[Section]:
    """The section that lies at this location inside another."""
    for part in location:
        field = section.model_fields.get(str(part))
        for inner in get_args(field.annotation) if field else ():
            if isinstance(inner, type) and issubclass(inner, Section):
                section = inner
    return section
